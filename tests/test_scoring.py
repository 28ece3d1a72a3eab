import json

import pytest
from click.testing import CliRunner

from oscmem import OscmemError, read_seeds
from oscmem.cli.score import command
from oscmem.scoring import score


def test_memristor_model_predicts_better_than_gale():
    folk = read_seeds(["folk"])
    memristor, gale = (score(folk[:5], folk[5:], model) for model in ("memristor", "gale"))
    assert memristor.notes == gale.notes == sum(map(len, folk[5:]))
    assert memristor.pitch_bits_per_note < gale.pitch_bits_per_note - 0.5


def test_each_tune_is_scored_from_the_freshly_seeded_state():
    folk = read_seeds(["folk"])
    first, second = score(folk[:3], [folk[5], folk[5]]).tunes
    assert first == second


def test_model_without_probabilities_is_rejected_with_the_alternatives():
    with pytest.raises(OscmemError, match=r"circuit.*memristor, gale, lstm"):
        score(read_seeds(["folk"]), read_seeds(["jazz"]), "circuit")


@pytest.mark.parametrize(
    "arguments",
    ["folk --on jazz blues --json", "--json folk --on jazz --on blues", "folk --json --on=jazz blues"],
)
def test_on_option_takes_every_argument_up_to_the_next_option(arguments):
    output = json.loads(CliRunner().invoke(command, arguments.split(), catch_exceptions=False).stdout)
    assert output == score(["folk"], read_seeds(["jazz", "blues"])).as_json()
    assert output["notes"] > 500 and 0 < output["rhythm_bits_per_note"] < output["pitch_bits_per_note"] < 5
