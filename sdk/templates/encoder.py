import torch

import dialgym


class Autoencoder(dialgym.TrainableEncoder):
    """A denoising autoencoder, whose latent vector is the features."""

    id = "plugin-name"
    version = "1"  # Raise it whenever results change.
    options = (
        dialgym.Option("latent", 32, "The number of features.", minimum=1, maximum=1024),
        dialgym.Option("steps", 300, "Gradient steps in each update.", minimum=1),
        dialgym.Option("learning_rate", 0.003, "Adam's step size.", minimum=0, maximum=1),
    )

    def __init__(self, setup: dialgym.Setup) -> None:  # Checkpoints hold every attribute.
        width, self.features = setup.input.width, setup.options["latent"]
        self.encoder = torch.nn.Sequential(
            torch.nn.Dropout(0.1), torch.nn.Linear(width, self.features), torch.nn.Tanh()
        )
        self.decoder = torch.nn.Linear(self.features, width)
        parameters = [*self.encoder.parameters(), *self.decoder.parameters()]
        self.optimizer = torch.optim.Adam(parameters, setup.options["learning_rate"])

    def encode(self, batch: dialgym.EncoderBatch) -> torch.Tensor:  # Runs in eval mode, without gradients.
        return self.encoder(torch.tensor(batch.observations))

    def train(self, turns: dialgym.TrainingTurns) -> dict[str, float]:  # PyTorch's generator is seeded.
        for _ in range(self.setup.options["steps"]):
            observations = torch.from_numpy(turns.observations[torch.randint(turns.count, (64,))])
            loss = torch.nn.functional.mse_loss(self.decoder(self.encoder(observations)), observations)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        return {"loss": loss.item()}
