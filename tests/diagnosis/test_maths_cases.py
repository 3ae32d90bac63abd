"""Each line is an expected answer and a given one."""

import pytest

from rollscope.db.diagnosis.maths.same_value import compare

EQUAL = r"""
\frac12  ::  0.5
\dfrac{3}{4}  ::  ¾
6\frac{1}{64}  ::  385/64
-2\frac12  ::  -2.5
2 1/2  ::  2½
\frac{1}{6}  ::  0.1\overline{6}
1/3  ::  0.(3)
0.000627  ::  6.27e-4
4.27 × 10^-5  ::  4.27 \times 10^{-5}
4.27 x 10^-5  ::  4.27·10⁻⁵
1.6 × 1014  ::  1.6e14
2\sqrt{2}  ::  √8
\frac{\sqrt2}{2}  ::  1/sqrt(2)
\frac{\sqrt{3}}2  ::  \sin 60^\circ
\sqrt[3]{-8}  ::  -2
2^{10}  ::  1,024
2^{2009}-1  ::  -1+2\cdot 4^{1004}
\binom{10}{3}  ::  \frac{10!}{3!7!}
{5 \choose 2}  ::  10
\log_2 8  ::  3
\ln 4  ::  2\ln(2)
\frac{\pi}{4}  ::  \tan^{-1}(1)
3+4i  ::  (2+i)^2
-1  ::  e^{i\pi}
10,\!000  ::  10{,}000
1 000 000  ::  1 million
\$18  ::  18.00
-\$5  ::  -5
$2.5 million  ::  2,500,000
7  ::  seven
7  ::  **7**
7  ::  \text{7}
7  ::  \boxed{7}.
7  ::  +7
18  ::  9 * 2 = 18
\frac13  ::  x = \frac{1}{3} \approx 0.33
90^\circ  ::  90 degrees
90^{\circ}  ::  90
50\%  ::  50 percent
5 m  ::  500 cm
2.5 \text{ km}  ::  2500\,\mathrm{m}
36 km/h  ::  10 m s^-1
2 hours  ::  120 minutes
25 °C  ::  298.15 K
20 centigrade  ::  20 °C
212^\circ F  ::  100 degrees Celsius
12 \text{ cm}^2  ::  12 square centimeters
10\,\Omega  ::  10 ohms
16\pi \text{ square units}  ::  16\pi
3\sqrt{2} cm  ::  \sqrt{18}
(x+1)^2  ::  x² + 2x + 1
\sin 2x  ::  2\sin x\cos x
1  ::  \sin^2 x + \cos^2 x
\frac{n(n+1)}{2}  ::  \binom{n+1}{2}
3m  ::  m+2m
2m - c  ::  -c + 2m
a_1+a_{2}  ::  a₂ + a₁
e^{2x}  ::  \exp(2x)
\frac{1}{2}mv^2  ::  0.5 m v^2
4\pi r^2  ::  4r^2\pi
y = 2x + 1  ::  2x - y + 1 = 0
x^2+y^2=4  ::  \frac{x^2}{4}+\frac{y^2}{4}=1
2x+3y \le 6  ::  6-3y \geq 2x
f(x) = x+1  ::  1+x
3  ::  x = 3
1 \pm \sqrt2  ::  1-\sqrt2, 1+\sqrt2
\pm 2  ::  x = 2 \text{ or } x = -2
1, 2  ::  x_1 = 2, x_2 = 1
x=1, y=2  ::  y = 2, x = 1
\{1,2,3\}  ::  {3, 2, 1}
(1,1006)  ::  \left( 1, 1006 \right)
(312,123,231)  ::  (312, 123, 231)
(1,2),(3,4)  ::  (3,4) \text{ and } (1,2)
(1,2),(3,4)  ::  (x,y) = (3,4), (1,2)
(1,2),(3,4)  ::  (x,y) \in \{(3,4), (1,2)\}
(2,3)  ::  2<x<3
x \in [-2,7]  ::  7 \ge x \ge -2
(-\infty,1)\cup(2,\infty)  ::  x > 2 \text{ or } x < 1
(1,3)  ::  x > 1 and x < 3
x \ne 1  ::  \mathbb{R} \setminus \{1\}
(-\infty,\infty)  ::  all real numbers
\{0\} \cup [1,\infty)  ::  x \ge 1 \text{ or } x = 0
\{x \mid x \ge 2\}  ::  [2, +∞)
\emptyset  ::  \text{no solution}
\begin{pmatrix}1&2\\3&4\end{pmatrix}  ::  \begin{bmatrix} 1 & 2 \\ 3 & 8/2 \end{bmatrix}
\begin{pmatrix}1&2\\3&4\end{pmatrix}  ::  [[1,2],[3,4]]
\begin{pmatrix}1\\-2\end{pmatrix}  ::  \langle 1, -2 \rangle
\begin{pmatrix}1/2\\1\end{pmatrix}  ::  \frac12\begin{pmatrix}1\\2\end{pmatrix}
2:3:5  ::  2 : 3 : 5
1011_2  ::  1011_{2}
4:30 pm  ::  16:30
4:30 \text{ p.m.}  ::  4:30 PM
9^{9^{9^9}}  ::  9^{9^{9^{9}}}
30^\circ 15'  ::  30.25^\circ
5  ::  5^{\text{th}}
\frac{a}{b}  ::  a/b
\frac{-1+\sqrt5}{2}  ::  (sqrt(5)-1)/2
n \equiv 1 \pmod 4  ::  n\equiv 1 \pmod{4}
15  ::  15\text{ cm}.
\frac{\pi}{3}  ::  \dfrac{\pi}3
-\frac{1}{2}  ::  \frac{-1}{2}
\frac 1 2  ::  .5
\frac{2}{3}\sqrt{3}  ::  \frac{2\sqrt3}{3}
\sqrt {3}  ::  3^{1/2}
2 \sqrt{3} x  ::  \sqrt{12}x
\frac{1}{2} \cdot 3^{n} - \frac12  ::  (3^n-1)/2
$2^{n-1}$.  ::  \frac{2^n}{2}
$$\frac{1}{2}$$  ::  0.5
$k=0$ or $k=1$  ::  0, 1
$n=1, 2$ and $4$  ::  \{1,2,4\}
n \in \{1, 2\}  ::  1, 2
x=y=2  ::  x=2, y=2
$f(x)=0$, $f(x)=x$  ::  f(x) = x \text{ or } f(x) = 0
f(x) \equiv 0  ::  f(x) = 0
f(x)=\pm x  ::  f(x) = x, f(x) = -x
y=\pm\sqrt{3}x  ::  y = \sqrt3 x \text{ and } y=-\sqrt3 x
y = \pm \frac{3}{4}x  ::  3x \pm 4y = 0
x=2 \text{ or } 3x-4y+2=0  ::  3x - 4y + 2 = 0 \text{ and } x = 2
x-2=0  ::  x = 2
y^2=4x  ::  x = y^2/4
(x-1)^2+(y+2)^2=5  ::  x^2+y^2-2x+4y=0
\rho = 2\cos\theta  ::  2 \cos \theta
m \leqslant -2 \text{ or } m \geqslant 2  ::  (-\infty,-2] \cup [2,\infty)
a \in (0, \frac{1}{e})  ::  0 < a < e^{-1}
\left\{ x \middle| x>1 \right\}  ::  x>1
\{x|x\leq -1, \text{or } x>3\}  ::  (-\infty,-1]\cup(3,+\infty)
k<1 \text{ and } k \neq 0  ::  (-\infty,0)\cup(0,1)
(0;1)  ::  (0,1)
[0; 1)  ::  [0,1)
(1, 2)  ::  A(1,2)
P(1, 2)  ::  (1,2)
\angle A = 60^\circ  ::  60
\angle ABC = 60^\circ  ::  60°
S_{\triangle ABC} = 6  ::  6
AB = 5  ::  5
P(X=1) = 0.3  ::  0.3
a_{n}=2n-1  ::  2n - 1
a_{n+1} = 2^n  ::  2^n
f^{-1}(x) = x/2  ::  \frac{x}{2}
v_{\max} = 5 m/s  ::  5
E_{\text{total}} = 5 J  ::  5 J
\Delta H = -285.8 kJ/mol  ::  -285.8 kJ mol^{-1}
C_{5}^{2}  ::  10
\mathrm{e}^2  ::  e^{2}
1+\mathrm{i}  ::  i+1
\log_{2}3  ::  \frac{\ln 3}{\ln 2}
\lg 2  ::  \log_{10} 2
\frac{1}{2}\ln 3  ::  \ln\sqrt3
|x-1|  ::  \left|1-x\right|
\ln|x| + C  ::  \ln |x| + C
12\%  ::  12 \%
3.5 \times 10^{4}  ::  35,000
10^6  ::  1000000
120°  ::  120^{o}
\frac{25}{4}\pi  ::  6.25\pi
1.5\pi \text{ cm}  ::  \frac{3\pi}{2}
2^{n}n!  ::  n! \cdot 2^n
(2n-1)!!  ::  (2n-1)!!
\frac{(2n)!}{n!n!}  ::  \binom{2n}{n}
\left\lfloor \frac{n^2}{4} \right\rfloor  ::  \lfloor n^2/4 \rfloor
(-1)^n n  ::  n(-1)^{n}
$1.50, $2.00  ::  1.5, 2
$5 and $10  ::  5, 10
\$1,\!250.50  ::  1250.5
Rs. 500  ::  500
500 rupees  ::  ₹500
75 cents  ::  $0.75
$12 per hour  ::  12
60 miles per hour  ::  60 mph
9.8 m/s^2  ::  9.8 \, \text{m/s}^2
9.8 m/s²  ::  9.80 \mathrm{~m} / \mathrm{s}^{2}
-3.5 $^{\circ} \mathrm{C}$  ::  -3.5°C
1.1 $10^{-3} \mathrm{~J}$  ::  1.1e-3 J
2.5 $\mathrm{kJ} \mathrm{mol}^{-1}$  ::  2.5 kJ/mol
4.18 J/(g·K)  ::  4.18 J/g K
+65.49 kJ  ::  65.49
5 Å  ::  0.5 nm
1 atm  ::  101.325 kPa
3 × 10^8 m/sec  ::  3e8 m/s
5.0 × 10^-3 moles/liter  ::  0.005 M
6 ft.  ::  72 inches
2 hours 30 minutes  ::  150 minutes
5 ft 6 in  ::  66 in
33 1/3%  ::  33\frac13\%
[1.0, 2.0]  ::  [1, 2]
3\hat{i} + 4\hat{j}  ::  4\hat{j} + 3\hat{i}
\frac12\vec{a} + \vec{b}  ::  \overrightarrow{b} + 0.5\overrightarrow{a}
\frac{\hbar\omega}{2}  ::  \frac12 \hbar \omega
\frac{q}{4\pi\epsilon_0 r}  ::  \frac{1}{4\pi\varepsilon_0}\frac{q}{r}
\sqrt{2gh}  ::  (2gh)^{1/2}
25  ::  twenty-five
12  ::  \textbf{(C)}\ 12
1:2  ::  1∶2
a<c<b  ::  b>c>a
x_1=1, x_2=-3  ::  x=-3 \text{ or } x=1
\begin{cases} x=1 \\ y=2 \end{cases}  ::  x=1, y=2
(1) 5; (2) 7  ::  5, 7
100  ::  100.
1,2  ::  \boxed{1} \text{ and } \boxed{2}
\frac{1}{e}  ::  e^{-1}
2\pi r  ::  2πr
\pi r^2 h  ::  h\pi r^2
3\text{ m}^2  ::  3
4  ::  4\text{ (cm)}
"""

LIKELY = r"""
52_8  ::  52
\frac{\pi}{6}  ::  30^\circ
\frac{600}{7}  ::  85.71
\pi  ::  3.14
11.7  ::  11.67
0.0013 M  ::  1.32e-3 M
007  ::  7
5:8  ::  5/8
2:3  ::  4:6
4:30 pm  ::  4:30
(1,2)  ::  x = 1, y = 2
y = 1/x  ::  xy = 1
x^2  ::  x^2 + C
\lceil n/2 \rceil  ::  \lfloor (n+1)/2 \rfloor
f(x)=1  ::  f(x) = 1 \text{ for all } x
f(x)=x+c  ::  f(x) = x + c \text{ for some constant } c
4.17 V  ::  The voltage is about 4.17 V
18  ::  So she makes $18 every day from 9 eggs
18  ::  She makes **$18** a day.
18  ::  She earns 9 * 2 = $18 per day.
540  ::  He runs 540 meters a week.
70000  ::  He made a profit of $70,000.
\frac12  ::  The probability is $\frac{1}{2}$.
2\sqrt{3}  ::  The side is 2√3 cm.
2, 3  ::  The roots are 3 and 2.
3  ::  It takes 3 bolts in total.
60  ::  60% of the students are in hip-hop
x^2+1  ::  The polynomial is x^2 + 1.
2 kg, 3 m  ::  Mass: 2 kg; length: 300 cm
5  ::  5 (five)
0.25  ::  0.25 (or 25%)
0.25  ::  1/4 or 0.25
4.5 kJ  ::  4500 J (4.5 kJ)
1/3  ::  0.333...
8  ::  8 years old
a=b=c=1  ::  (1,1,1)
(a,b)=(1,2)  ::  a=1, b=2
|AB| = 5  ::  5
\sin A = \frac35  ::  0.6
\cos\theta = \frac12  ::  \frac12
a+b=5  ::  5
\frac{dy}{dx} = 2x  ::  2x
5元  ::  5
k\pi + \frac{\pi}{4}, k \in \mathbb{Z}  ::  \frac{\pi}{4} + k\pi \quad (k\in\mathbb{Z})
"""

CLOSE = r"""
4.16  ::  4.17
1/3  ::  0.33
118  ::  117.95
"""

DIFFERENT = r"""
1000  ::  1001
1000  ::  1,001
$1000  ::  $1001
2000 days  ::  2001 days
5 m  ::  5 cm
0.0000001  ::  0.0000002
4.27 × 10^-5  ::  8.54 x 10^-6
2^{2009}  ::  2^{2009}+1
\frac{1}{1000}  ::  \frac{1}{1001}
\frac{2009}{2}  ::  1005
6\frac{1}{64}  ::  6/64
3  ::  -3
3  ::  3.4
(1,2)  ::  (2,1)
(1,2]  ::  [1,2]
x<2  ::  x \le 2
x+y<2  ::  x+y>2
x=1, y=2  ::  x=2, y=1
1,2,3  ::  1,2
\pm 2  ::  2
x^2  ::  x^3
n+1  ::  n
2n  ::  2
y=2x+1  ::  2x+y=1
x^2+y^2=4  ::  x^2+y^2=5
4:30 pm  ::  4:30 am
52_8  ::  53_8
2:3  ::  3:2
\infty  ::  5
18  ::  She makes $20 a day.
4k+1  ::  4k+3
\sqrt{2}  ::  \sqrt{3}
f(x)=0  ::  f(x) = x
(1,2),(2,1)  ::  (1,2)
[1,2]  ::  [1,3]
5  ::  \frac{5}{2}
0  ::  0.001
0.001  ::  0
2\pi  ::  6
1+i  ::  1-i
x=2  ::  x=3
x > 2  ::  x < 2
[2,\infty)  ::  (2,\infty)
\emptyset  ::  1
5  ::  \text{no solution}
25\%  ::  30\%
60^\circ  ::  120^\circ
12 cm  ::  13 cm
3x+4y-5=0  ::  3x+4y+5=0
a+b  ::  a-b
100  ::  1000
$100  ::  $1,000
18  ::  180 eggs
"""

UNKNOWN = r"""
listen  ::  silent
B  ::  B
A, C  ::  C, A
Apollo 11  ::  11
12 Angry Men  ::  12
July 6, 1935  ::  1935
6 July  ::  6
1914-1918  ::  1941-1945
1914–18  ::  1915–19
3/4/2020  ::  6/8/2020
1990s  ::  1990
H_2O  ::  OH_2
44 BC  ::  44
44  ::  44 BC
5 apples  ::  5 oranges
5 km north  ::  5 km south
5 m  ::  5 kg
2  ::  2m
2  ::  2 dozen
2  ::  2 thirds
2  ::  2 or 3
2  ::  It is not 2.
2  ::  all numbers congruent to 2 modulo 5
2x = 10  ::  10
2  ::  I don't think it is 2
2  ::  at least 2
2  ::  2 or more
2  ::  It could be 2, 3 or 4
2  ::  The values are 2 and 3
2  ::  the square root of 2
2  ::  x > 2
0.25  ::  0.25%
0.25 l  ::  250
5  ::  5 million
3,5  ::  3.5
x = 3  ::  y = 3
2x  ::  2y
\sqrt{x^2}  ::  x
\frac{1}{2x}  ::  1/2x
x^2=4  ::  x=2
5  ::  1/0
5  ::  9^{9^{9^9}}
3.10  ::  3.1.0
5% increase  ::  5% decrease
f(x)=c \text{ where } c>0  ::  f(x)=c \text{ where } c<0
3  ::  3 is a wrong answer
2  ::  2 \pmod 5
2  ::  Step 2: add the numbers
10  ::  5!!
2  ::  2 times x
\forall x>0, x^2>x  ::  \forall x \le 0, x^2>x
5  ::  B
5  ::  (B)
5  ::  N/A
5  ::  None
18  ::  She makes 18 or 20 dollars
18  ::  Tom has 18 and Ann has 20
3  ::  The answer is -x3
5  ::  5 is too small
5  ::  The ratio is 5 to 3
5  ::  It is 5 above 2
1  ::  1st place goes to Bob
2  ::  Option 2
19  ::  COVID-19
12  ::  It is above 12
12  ::  It is under 12
12  ::  It is over 12
5  ::  The temperature is 5 degrees below zero
1.10  ::  1.1.0
192.168.1.1  ::  192.168.1.10
3M  ::  3
4K  ::  4
7-Eleven  ::  7
U2  ::  2U
2-1  ::  3-2
2 - 1  ::  3 - 2
10-15%  ::  15-20%
10-15 years  ::  15-20 years
5 - 10 mg  ::  10 - 15 mg
"""

TABLES = {
    "equal": EQUAL,
    "likely": LIKELY,
    "close": CLOSE,
    "different": DIFFERENT,
    "unknown": UNKNOWN,
}


@pytest.mark.parametrize("likeness", TABLES)
def test_each_pair_has_the_likeness_of_its_table(likeness):
    pairs = [line.split("  ::  ") for line in TABLES[likeness].strip().splitlines()]
    found = {(expected, given): compare(expected, given).likeness for expected, given in pairs}
    assert {pair: each for pair, each in found.items() if each != likeness} == {}
