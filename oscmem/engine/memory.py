"""The model instances that play a style."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from oscmem.controls.model_registry import MODEL_SPECS
from oscmem.engine.clock.note_follower import measure_seed_rhythm, warm_up_note_follower
from oscmem.engine.style import Style
from oscmem.errors import OscmemError
from oscmem.models import GenerativeModel, StepContext, load_model_class
from oscmem.models.form import FormModel
from oscmem.models.form.chart import Chart
from oscmem.models.harmony import HarmonyModel
from oscmem.models.melody_expression import MelodyExpression
from oscmem.music import Melody
from oscmem.music.score import NoteArray, Part, Score
from oscmem.storage.state import Stateful, Tree, capture_state, restore_state


class StyleMemory(Stateful):
    """The form model, the harmony model and one instance of each model in use. Construction is slow."""

    STATE = {"form": "form", "harmony": "harmony", "models": "models"}

    def __init__(
        self, style: Style, morph_style: Style | None, models: Iterable[str], random_seed: int
    ) -> None:
        self.style, self.morph_style, self.random_seed = style, morph_style, random_seed
        morph_learned = morph_style.learned if morph_style else {}
        self.form = FormModel(style.learned["form"], random_seed)
        self.chart = Chart(style.learned["chart"])
        self.harmony = HarmonyModel(style.learned["harmony"], morph_learned.get("harmony"), random_seed)
        self.expression = MelodyExpression(style.learned["expression"])
        self.seed_rhythm = measure_seed_rhythm(style.corpus["onsets"])
        self.models: dict[str, GenerativeModel] = {
            name: load_model_class(name)(style.learned[name], morph_learned.get(name), random_seed)
            for name in sorted(models)
        }
        self._initial_state = capture_state(self)

    def reset_networks(self) -> None:
        """Return every model to its freshly seeded state."""
        restore_state(self, self._initial_state)

    def inherit_models(self, previous: StyleMemory) -> None:
        """Take over the running models of `previous`, which has the same style and fewer models."""
        self.form, self.harmony = previous.form, previous.harmony
        self.models |= previous.models

    def warm_up_kernels(self) -> None:
        """Call every kernel that playback uses, so that none is compiled or loaded on the timing thread."""
        warm_up_note_follower()
        context = StepContext(key=self.style.key, metre=self.style.metre)
        phrase = self.form.generate_phrase(0.0, context.metre, context.controls)
        chords = self.harmony.plan_chords(phrase, context.key, context.metre, context.controls)
        context.phrase = phrase._replace(chords=chords)
        context.chord = context.phrase.get_chord_at(0.0)
        for name, model in self.models.items():
            controls = {**context.controls, "role": MODEL_SPECS[name].roles[-1]}
            _exercise_model(model, replace(context, controls=controls))
        self.reset_networks()

    def get_recipe(self) -> Tree:
        """Return the input from which `from_recipe` builds this memory in its freshly seeded state."""
        return {
            "style": self.style.to_tree(),
            "other": self.morph_style and self.morph_style.to_tree(),
            "models": list(self.models),
            "random_seed": self.random_seed,
        }

    @classmethod
    def from_recipe(cls, recipe: Tree) -> StyleMemory:
        """Build a memory, first learning any model that the styles in `recipe` lack."""
        models = recipe["models"]
        style = Style.from_tree(recipe["style"]).with_models_learned(models)
        morph_style = recipe["other"] and Style.from_tree(recipe["other"]).with_models_learned(models)
        return cls(style, morph_style, models, recipe["random_seed"])


def _exercise_model(model: GenerativeModel, context: StepContext) -> None:
    """Call each method of `model` that runs on the timing thread."""
    call = Melody(np.arange(3.0), np.ones(3), np.array([60, 62, 64]))
    for index, pitch in enumerate(call.pitches.tolist()):
        context.beat += model.generate_step(context).wait_beats
        model.hear_note(context, pitch, float(index))
    model.answer_call(context, call)
    notes = NoteArray.from_times(call.onsets, call.onsets + 1, call.pitches, call.pitches)
    model.learn_player_score(Score((Part(notes, role="drums"),), metre=context.metre, bar_onsets=np.zeros(1)))
    model.generate_step(context)
    next_chorus = context.phrase._replace(start=context.phrase.length, chorus=1, chords=())
    model.generate_step(replace(context, beat=next_chorus.start, phrase=next_chorus))
    model.get_contour(context)
    model.reinforce_phrase(context, 1.0)
    model.forget_phrase(context)
    with suppress(OscmemError):  # Not every model has a pitch network.
        label = model.get_network_view(context, "pitch").labels[0]
        model.set_junction(context, "pitch", label, label, 1.0)
    model.wipe_networks()
    model.revive_voice(context)
