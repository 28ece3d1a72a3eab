"""Write the golden outputs in tests/golden again, after an intended change to the music."""

from tests.golden.cases import CASE_NAMES, write_case

if __name__ == "__main__":
    for name in CASE_NAMES:
        write_case(name)
