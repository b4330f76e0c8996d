"""Language models as agents: chat endpoints, TRL, OpenEnv, and dialogues for supervised fine-tuning.

Importing this package needs no extra. Each function names the extra that it lacks.
"""

from .agent import Completion, ModelAgent
from .chat_agent import ChatAgent, EndpointError
from .export import export_dialogues
from .openenv_app import create_openenv_app, serve_openenv
from .trl_environment import make_trl_dataset, make_trl_environment

__all__ = [
    "ChatAgent",
    "Completion",
    "EndpointError",
    "ModelAgent",
    "create_openenv_app",
    "export_dialogues",
    "make_trl_dataset",
    "make_trl_environment",
    "serve_openenv",
]
