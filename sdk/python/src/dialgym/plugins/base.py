"""The base classes of plugins."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, SupportsFloat

from .batches import Dialogues, EncoderBatch, PolicyBatch, TrainingTurns
from .definitions import record_definition
from .options import Option
from .spec import Layout, Setup

Metrics = Mapping[str, SupportsFloat] | None


class Plugin:
    """What encoders and policies share. The first paragraph of a subclass's docstring is its summary.

    Class attributes:
        id: the name in results and on the plugin path; by default the class's name.
        version: raise it whenever results change.
        options: the option schema.
        portable: promises that the saved state loads on any task. It needs `saved_attributes` or `state_dict`.
        pretraining_dialogues: the dialogues that the plugin learned from before the run. It may be a property.
        saved_attributes: the attributes that a checkpoint holds; by default all. Or define `state_dict()` and
            `load_state_dict(state)`.

    Attributes:
        setup: the constructor's argument. It is set before `__init__` runs.
        memory_width: the floats that the host keeps for each dialogue.
    """

    id: ClassVar[str]
    version: ClassVar[str] = "1"
    options: ClassVar[Sequence[Option]] = ()
    portable: ClassVar[bool] = False
    saved_attributes: ClassVar[Sequence[str] | None] = None
    pretraining_dialogues: int | None = None
    memory_width: int = 0

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__ != __name__:
            record_definition(cls)


class Encoder(Plugin):
    """Maps observations to the features that a policy decides on.

    An encoder that replaces the task's belief tracker also defines `track(batch)`. It runs before `encode`, and
    returns a copy of `batch.observations` with the entries that it estimates overwritten.

    Attributes:
        features: the number of features, or their Layout. By default they have the observation's layout.
        needs_heard_acts: a class attribute; batches and training turns then have `heard`.
    """

    needs_heard_acts: ClassVar[bool] = False
    features: int | Layout | None = None

    def encode(self, batch: EncoderBatch) -> Any:
        """Returns an array or a tensor with a row of features for each row of the batch, from that row alone."""
        raise NotImplementedError


class TrainableEncoder(Encoder):
    """An encoder that trains beside the policy. After each `train`, the policy rebuilds from the new features.

    Class attributes:
        needs_clean_targets: training turns then have `clean_targets`.
        update_every: the default of the option of that name, in turns.
    """

    needs_clean_targets: ClassVar[bool] = False
    update_every: ClassVar[int] = 4000

    def train(self, turns: TrainingTurns) -> Metrics:
        """Learns from the run's training turns so far. May return metrics, such as {"loss": 0.3}."""
        raise NotImplementedError

    def turns_until_update(self) -> int:
        """Returns the number of new turns that the next `train` waits for, or 0 for no more training."""
        return int(self.setup.options["update_every"])


class Policy(Plugin):
    """Chooses actions from features. It learns if it defines `observe` or `update`.

    Class attributes:
        default_encoder: the id of the encoder of a run that names none.
        chooses_acts: batches then have `turns`, the setup can query the database, and an action may be a full act.
        chooses_sets: on a multi-binary task, an action is then a set of indexes.
        ignores_features: no encoder runs, and batches have no `features`.
        update_every: the default of the option of that name, in dialogues.
    """

    default_encoder: ClassVar[str] = "identity"
    chooses_acts: ClassVar[bool] = False
    chooses_sets: ClassVar[bool] = False
    ignores_features: ClassVar[bool] = False
    update_every: ClassVar[int] = 10

    def act(self, batch: PolicyBatch) -> Any:
        """Returns a list, an array or a tensor with an action for each row of the batch, from that row alone."""
        raise NotImplementedError

    def observe(self, dialogues: Dialogues) -> None:
        """Receives finished training dialogues. It may be called several times before an update."""

    def update(self) -> Metrics:
        """Learns from the dialogues that were observed. May return metrics, such as {"loss": 0.3}."""

    def forget(self) -> None:
        """Drops all that depends on the old features, before every dialogue is observed again with the new ones.

        Unless a subclass defines this method, the host replaces the policy by a new instance.
        """
