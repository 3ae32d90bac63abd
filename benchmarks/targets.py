"""What each figure must reach, and what is aimed for."""

from msgspec import Struct

from .table import Limits

USUAL_SIZE, LARGE_SIZE = 100_000, 1_000_000
STORE_SIZE = 10_000_000

_MB = 1e6


class Targets(Struct, frozen=True):
    warm_start: Limits = Limits(1.75, 1.2, "×")
    cold_start: Limits = Limits(3, 2, "×")
    whole_import: Limits = Limits(7, 4.5, "×")
    import_db: Limits = Limits(8.5, 6, "×")
    two_workers: Limits = Limits(1 / 1.6, 1 / 1.9, "share")
    search: Limits = Limits(5, 2, "×")
    move: Limits = Limits(0.016, 0.008)
    move_bytes: Limits = Limits(2000)
    page: Limits = Limits(0.15, 0.05)
    filter: Limits = Limits(0.15, 0.05)
    tab: Limits = Limits(0.15, 0.05)
    curves: Limits = Limits(0.3)
    alerts: Limits = Limits(3)
    export: Limits = Limits(15)
    open_page: Limits = Limits(2)
    explorer_memory: Limits = Limits(300 * _MB, 200 * _MB)
    import_memory: Limits = Limits(350 * _MB, 300 * _MB)
    store_start: Limits = Limits(2, 1)
    store_memory: Limits = Limits(600 * _MB)
    fetched: Limits = Limits(0.1, 0.03, "share")
    database_size: Limits = Limits(0.4, 0.25, "share")
    help_imports: Limits = Limits(0)
    oversized: Limits = Limits(0.3)
    appended_row: Limits = Limits(2)
    idle_cpu: Limits = Limits(0.02)
    quit: Limits = Limits(0.3)
    # Against the usual size: linear time and flat memory, with room for noise.
    time_per_row: Limits = Limits(1.1, None, "×")
    memory_growth: Limits = Limits(1.25, None, "×")


USUAL = Targets()
LARGE = Targets(
    warm_start=Limits(2.5, None, "×"),
    filter=Limits(0.5),
    explorer_memory=Limits(500 * _MB),
    import_memory=Limits(500 * _MB),
    cold_start=Limits(),
    whole_import=Limits(),
    search=Limits(),
    page=Limits(),
    tab=Limits(),
    export=Limits(),
)
