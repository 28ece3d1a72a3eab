"""The blues LSTM of Eck and Schmidhuber, and the same architecture trained on a user's tunes."""

from oscmem.models.lstm.model import LstmModel, generate_melodies
from oscmem.models.lstm.trained import BUNDLED_MODEL_PATH, load_learned_arrays

__all__ = ["BUNDLED_MODEL_PATH", "LstmModel", "generate_melodies", "load_learned_arrays"]
