import torch

import dialgym


class ActorCritic(dialgym.Policy):
    """Advantage actor-critic with Monte Carlo returns."""

    id = "plugin-name"
    version = "1"  # Raise it whenever results change.
    default_encoder = "sorted"
    options = (dialgym.Option("learning_rate", 0.01, "Adam's step size.", minimum=0, maximum=1),)

    def __init__(self, setup: dialgym.Setup) -> None:  # Checkpoints hold every attribute.
        layers = (
            torch.nn.Linear(setup.input.width, 64),
            torch.nn.Tanh(),
            torch.nn.Linear(64, len(setup.task.actions) + 1),
        )
        self.network = torch.nn.Sequential(*layers)  # The state's value, then a logit for each action.
        self.optimizer = torch.optim.Adam(self.network.parameters(), setup.options["learning_rate"])

    def act(self, batch: dialgym.PolicyBatch) -> object:  # Samples in training, and is greedy in evaluation.
        return batch.select_actions(self.network(torch.tensor(batch.features))[:, 1:])

    def observe(self, dialogues: dialgym.Dialogues) -> None:  # Gradients accumulate until the update.
        outputs = self.network(torch.tensor(dialogues.features))
        logits = outputs[:, 1:].masked_fill(~torch.tensor(dialogues.masks), -1e9)
        distribution = torch.distributions.Categorical(logits=logits)
        advantages = torch.tensor(dialogues.compute_returns(discount=0.99)) / 10 - outputs[:, 0]
        actor_loss = -distribution.log_prob(torch.tensor(dialogues.actions)) * advantages.detach()
        (actor_loss + 0.5 * advantages**2 - 0.05 * distribution.entropy()).sum().backward()

    def update(self) -> dict[str, float]:
        gradient_norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return {"gradient_norm": gradient_norm.item()}
