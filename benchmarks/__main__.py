"""`make bench`, or `make bench ONLY="poisson commands"` for some of it. Prints Markdown."""

import sys
from collections.abc import Iterable, Iterator

from benchmarks import calibration, fits, leagues, renders, scaling
from benchmarks.measure import Row, build_memory_row

REPEATS = 500


def college() -> Iterator[Row]:
    duration, peak = scaling.college()
    yield build_memory_row(f"A report on 300 teams, in {duration:.0f} s", peak, 2)


def print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(names)
    print_row(["---"] * len(names))


RATIOS = [renders.renders, renders.small_league, renders.new_day]
RATIOS += [fits.paired_fits, fits.formula_fits, fits.large_formula_fits, fits.learned_spread]
RATIOS += [fits.sampling, fits.poisson, fits.large_poisson]
RATIOS += [fits.commands, college]
TABLES = [scaling.scaling, scaling.major_league, leagues.leagues, leagues.coverage]
EVERYTHING = [*(measure.__name__ for measure in (*RATIOS, *TABLES)), "calibration"]
requested = sys.argv[1:] or EVERYTHING
if unknown := set(requested) - set(EVERYTHING):
    sys.exit(f"There is no benchmark '{min(unknown)}'. Choose from: {' '.join(EVERYTHING)}")

if measures := [measure for measure in RATIOS if measure.__name__ in requested]:
    print_header("Work", "Here", "Beside", "Ratio", "Target", "Met")
    for measure in measures:
        for row in measure():
            print_row([*row[:-1], "" if row.met is None else "yes" if row.met else "no"])
for tabulate in TABLES:
    if tabulate.__name__ in requested:
        table = tabulate()
        print_header(table.index.name, *table)
        for row in table.itertuples():
            print_row(row)
if "calibration" in requested:
    print_header("Program", "Quantities ranked", "Smallest p-value", "That of the log likelihood")
    for model in calibration.MODELS:
        values = calibration.compute_uniformity_p_values(model, REPEATS)
        print_row([model, len(values), f"{values.min():.3f} ({values.idxmin()})", f"{values['log likelihood']:.3f}"])
