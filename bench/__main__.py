"""Run the speed benchmark, then the scale benchmark."""

import sys

from bench import _report, scale, speed


def main(argv: list[str]) -> None:
    arguments = _report.options(__doc__).parse_args(argv)
    speed.main(argv)
    scale.main(argv)
    print(f"The tables, the JSON and the plot are in {arguments.out}.")


if __name__ == "__main__":
    main(sys.argv[1:])
