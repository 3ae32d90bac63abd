"""Every key, declared once. Bindings, the footer, the help, the palette and the docs follow."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.binding import Binding, BindingType

from .state.place import TABS

if TYPE_CHECKING:
    from ..db.queries.findings import FindingKind


@dataclass(frozen=True, eq=False)
class Key:
    shown: str
    does: str
    actions: dict[str, str]
    """Actions by Textual's key names. The palette runs the first."""
    footer: str = ""
    """Its word in the footer, if it has earned a place there."""

    leads: bool = False
    """Whether it stands first in the footer, as it is often the next step."""

    @property
    def action(self) -> str:
        return next(iter(self.actions.values()))

    @property
    def is_command(self) -> bool:
        """Whether it belongs in the palette, where moving a cursor would be of no use."""
        return not self.action.startswith(("down", "across", "page(", "tab(", "finding("))

    @property
    def id(self) -> str:
        return str(id(self))


class Scope:
    """The keys of one screen or pane."""

    def __init__(self, title: str, *keys: Key) -> None:
        self.title = title
        self.keys = keys
        SCOPES.append(self)

    @property
    def bindings(self) -> list[BindingType]:
        return [
            Binding(names, action, id=key.id)
            for key in self.keys
            for names, action in key.actions.items()
        ]


SCOPES: list[Scope] = []

_BACK = {"escape,backspace": "back"}
_PANES = {"tab": "pane(1)", "shift+tab": "pane(-1)"}
_RULINGS = {"plus": "rule(True)", "minus": "rule(False)"}
_MATCHES = {"n": "match(1)", "N": "match(-1)"}
_PAGES = {"pagedown,space": "page(1)", "pageup": "page(-1)", "home": "edge(-1)", "end": "edge(1)"}
_OPENS_FINDING: dict["FindingKind", str] = {
    "pass-mark": "P", "errors": "E", "grader": "G", "training": "W", "regression": "R",
    "cause": "C", "signal": "S",
}  # fmt: skip
FINDING_KEYS = _OPENS_FINDING | {"skipped": "!", "warning": "!", "score": "$"}
"""The key that each kind of finding shows."""

HEATMAP = Scope(
    "Heatmap",
    Key(
        "enter",
        "Open the cell's task page, or zoom in on its steps or tasks",
        {"enter": "open"},
        "Open",
    ),
    Key("esc", "Zoom out; Backspace does it too", _BACK, "Back"),
    Key(
        "f F", "Next and previous failure", {"f": "failure(1)", "F": "failure(-1)"}, "Next failure"
    ),
    Key("v", "Choose the metric", {"v": "metric"}),
    Key("s", "Order by name, worst first, or most disagreement first", {"s": "order"}),
    Key("g", "Choose rows and columns", {"g": "axes"}),
    Key("t", "Label the cell's rollouts", {"t": "label"}),
    Key("@", "Label the cell's task or tasks, in every run", {"at": "label(True)"}),
)
GRID = Scope(
    "Moving on the heatmap",
    Key(
        "arrows h j k l",
        "Move by a cell",
        {"right,l": "across(1)", "left,h": "across(-1)", "down,j": "down(1)", "up,k": "down(-1)"},
    ),
    Key("pgdn pgup home end", "Move by a screen, or to either end", _PAGES),
)
LISTS = Scope(
    "Failures, and lists of rollouts",
    Key(
        "enter",
        "Work through these rollouts, one task page after another",
        {"enter": "open"},
        "Open",
    ),
    Key("tab", "Next pane", _PANES, "Pane"),
    Key("t", "Label the rollout or group under the cursor", {"t": "label"}, "Label"),
    Key("T", "Label the whole list", {"T": "label_all"}),
    Key("@", "Label the rollout's task, or the group's tasks, in every run", {"at": "label_task"}),
)
FAILURES = Scope(
    "Failures",
    Key("+ -", "Accept or dismiss the audit's finding, or a group", _RULINGS, "Accept, dismiss"),
    Key("g", "Group by label, or any other column", {"g": "group"}, "Group by"),
)
TABLE = Scope(
    "A table of rollouts",
    Key("s", "Sort by any column; choose it again to reverse the order", {"s": "sort"}, "Sort"),
    Key("v", "Show or hide columns", {"v": "columns"}, "Columns"),
    Key("z", "Zoom the table: hide the preview, or show it again", {"z": "zoom"}),
    Key(
        "→ ← l h",
        "Scroll to columns that do not fit",
        {"right,l": "across(1)", "left,h": "across(-1)"},
    ),
)
REPORT = Scope(
    "Report",
    Key("enter", "List the rollouts behind the row", {"enter": "open"}, "Rollouts"),
    Key("g", "Group by label, or any other column", {"g": "group"}, "Group by"),
    Key("tab", "Other half, on a wide screen", _PANES, "Pane"),
)
COMPARE = Scope(
    "Compare",
    Key("enter", "Read a task side by side, or list the row's rollouts", {"enter": "open"}, "Open"),
    Key("b", "Pick the base: a model, run, checkpoint or stretch", {"b": "side('base')"}, "Base"),
    Key("h", "Pick the head", {"h": "side('head')"}, "Head"),
    Key("B", "Type a filter as the base", {"B": "side_filter('base')"}),
    Key("H", "Type a filter as the head", {"H": "side_filter('head')"}),
    Key("s", "Swap base and head", {"s": "swap"}, "Swap"),
    Key("U", "Compare unpaired, or paired again", {"U": "pairing"}),
    Key("tab", "Between figures and tasks, on a wide screen", _PANES, "Pane"),
)
RULES = Scope(
    "Rules",
    Key(
        "enter",
        "List the rollouts that lost score on the clause, or used the tool",
        {"enter": "open"},
        "Rollouts",
    ),
    Key("tab", "Next pane", _PANES, "Pane"),
)
TRAINING = Scope(
    "Training",
    Key("enter", "List the stretch's groups, or an alert's evidence", {"enter": "open"}, "Open"),
    Key("tab", "Between the curves and the alerts", _PANES, "Alerts"),
    Key("*", "Pin a filter, as a curve of its share of rollouts", {"asterisk": "pin"}, "Pin"),
    Key("v", "Draw the mean of any column", {"v": "column"}),
    Key("X", "Remove the curve that you added", {"X": "unpin"}, "Remove"),
    Key("z", "Zoom the curves: hide the alerts, or show them again", {"z": "zoom"}),
)
CURVES = Scope(
    "Moving on the curves",
    Key(
        "← →",
        "Earlier and later steps, as do h and l; End stays on the newest",
        {"right,l": "across(1)", "left,h": "across(-1)"},
        "Steps",
    ),
    Key(
        "< >",
        "Fewer or more steps at a time",
        {"less_than_sign": "resize(True)", "greater_than_sign": "resize(False)"},
    ),
)
GROUPS = Scope(
    "Groups",
    Key("enter", "List the group's rollouts by reward", {"enter": "open"}, "Open"),
    Key("s", "Order by spread, reward, length or step", {"s": "order"}, "Order"),
    Key("a", "List the rollouts of all these groups", {"a": "rollouts"}, "Rollouts"),
)
FINDINGS = Scope(
    "All findings", Key("enter", "Open what lies behind the finding", {"enter": "open"}, "Open")
)
EVERY_TAB = Scope(
    "Every tab",
    Key(
        " ".join(_OPENS_FINDING.values()),
        "List the rollouts behind the finding that shows this key",
        {key: f"finding({kind!r})" for kind, key in _OPENS_FINDING.items()},
    ),
    Key("m", "Pick models", {"m": "pick('model')"}, "Model"),
    Key("c", "Pick categories", {"c": "pick('category')"}, "Category"),
    Key("/", "Filter, or search every transcript", {"slash": "filter"}, "Filter"),
    Key("x", "Clear the filter", {"x": "clear"}, "Clear"),
    Key("0", "Show all the findings in full", {"0": "findings"}, "Findings"),
    Key("a", "List all rollouts that match", {"a": "list"}, "List"),
    Key(
        "w",
        "Export the rollouts that match, their tasks' names, or a web page",
        {"w": "export"},
        "Export",
    ),
    Key("$", "Take another column of a table for the score", {"dollar_sign": "score"}),
    Key("L", "Follow the files as they grow, or stop", {"L": "follow"}),
    Key("!", "Show what could not be read", {"exclamation_mark": "problems"}),
)
BACK = Scope("Pages", Key("esc", "Back to where you were; Backspace does it too", _BACK, "Back"))
CHECKING = Scope(
    "Checking the judge",
    Key("+", "Answer yes", {"plus": "answer('yes')"}, "Yes"),
    Key("-", "Answer no", {"minus": "answer('no')"}, "No"),
    Key("f", "Skip a rollout of which you are unsure", {"f": "answer('unsure')"}, "Unsure"),
    Key("enter", "Go on, after reading why the judge differs", {"enter": "next"}, "Next"),
    Key("u", "Answer the last one again, after a slip", {"u": "again"}, "Redo"),
    Key("/", "Find in the text", {"slash": "find"}),
    Key("n N", "Next and previous match", _MATCHES),
    Key("tab", "Between the question and the transcript", _PANES),
)
TRANSCRIPT = Scope(
    "Transcript",
    Key("j k", "Next and previous step", {"j": "step(1)", "k": "step(-1)"}, "Step"),
    Key("e", "Unfold every step, or fold them again", {"e": "unfold"}),
    Key("r", "Hide or show reasoning", {"r": "reasoning"}),
    Key("↓ ↑", "Scroll by a line", {"down": "down(1)", "up": "down(-1)"}),
    Key("pgdn pgup home end", "Scroll by a screen, or to either end", _PAGES),
)
READING = Scope(
    "A transcript, patch or file",
    Key("enter", "Read the subagent that this step started", {"enter": "subagent"}, "Subagent"),
    Key("/", "Find in the text", {"slash": "find"}, "Find"),
    Key("n N", "Next and previous match", _MATCHES),
    Key("o", "Open the text in $PAGER", {"o": "pager"}),
)
TASK = Scope(
    "Task page",
    Key(
        "[ ]",
        "Previous and next rollout; ← and → do it too",
        {"right_square_bracket,right,l": "rollout(1)", "left_square_bracket,left,h": "rollout(-1)"},
        "Rollout",
    ),
    Key(
        "f F",
        "Next and previous failure, or rollout of the list",
        {"f": "advance(1)", "F": "advance(-1)"},
        "Next",
        leads=True,
    ),
    Key("+ -", "Accept or dismiss the audit's finding", _RULINGS, "Accept, dismiss", leads=True),
    Key("t", "Label this rollout", {"t": "label"}, "Label"),
    Key("T", "Label the whole list, or cell", {"T": "label_all"}),
    Key("@", "Label this task, in every run", {"at": "label(True)"}),
    Key('"', "Go to the judge's next quote", {"quotation_mark": "quote"}),
    Key("v", "Show the fields inside a malformed answer", {"v": "unwrap"}, "Unwrap"),
    Key("tab", "Next pane", _PANES, "Pane"),
    Key("z", "Zoom the pane; the fields are then shown in full", {"z": "zoom"}, "Zoom"),
    Key("=", "Read this rollout beside another", {"equals_sign": "beside"}, "Beside"),
    Key("c", "Show the clauses that the components rest on", {"c": "clauses"}, "Clauses"),
    Key("p", "Read the patch that was submitted", {"p": "patch"}),
    Key("D", "List the files in the trial's directory, and read one", {"D": "files"}),
)
CODE = Scope(
    "Code and tool calls",
    Key(
        "J K",
        "Next and previous edit, error or signal",
        {"J": "notable(1)", "K": "notable(-1)"},
        "Edits, errors",
        leads=True,
    ),
    Key("V", "Show the text verbatim, or laid out again", {"V": "as_written"}, "Verbatim"),
)
SIDES = Scope(
    "Side by side",
    Key("d", "Go to the step at which the tool calls part", {"d": "parting"}, "Parting"),
    Key("tab", "Other side", _PANES, "Side"),
    Key(
        "[ ]",
        "Previous and next rollout on this side",
        {"right_square_bracket": "rollout(1)", "left_square_bracket": "rollout(-1)"},
        "Rollout",
    ),
    Key("enter", "Open this side's task page", {"enter": "open"}, "Page"),
)
LINES = Scope(
    "Lists and text",
    Key("↓ ↑ j k", "Move by a line", {"down,j": "down(1)", "up,k": "down(-1)"}),
    Key("pgdn pgup home end", "Move by a screen, or to either end", _PAGES),
)
PROMPT = Scope(
    "Typing and picking",
    Key("enter", "Apply", {"enter": "submit"}),
    Key("tab", "Complete the word; in a picker, tick one of several", {"tab": "complete"}),
    Key(
        "↓ ↑",
        "Move in a picker",
        {"down": "down(1)", "up": "down(-1)", "pagedown": "down(10)", "pageup": "down(-10)"},
    ),
    Key("esc", "Cancel", {"escape": "cancel"}),
)
EVERYWHERE = Scope(
    "Everywhere",
    Key(
        f"1 to {len(TABS)}",
        ", ".join(tab.title for tab in TABS.values()),
        {str(digit): f"tab({name!r})" for digit, name in enumerate(TABS, 1)},
    ),
    Key("y", "Copy the step, the transcript, or a command that reopens this view", {"y": "copy"}),
    Key("A", "Ask a model about the rollouts in view, check it, or stop it", {"A": "ask"}),
    Key("u", "Undo the last labelling", {"u": "undo"}),
    Key(":", "Run any of these by name; Ctrl+P does it too", {"colon,ctrl+p": "palette"}),
    Key("?", "Help", {"question_mark": "help"}, "Help"),
    Key("q", "Quit; Ctrl+C does it too", {"q,ctrl+c": "quit"}, "Quit"),
)


def keys_among(ids: set[str | None]) -> list[Key]:
    """The keys with these ids, in the order declared."""
    return [key for scope in SCOPES for key in scope.keys if key.id in ids]
