"""UTAOS's second text run: an LSTM that reads the words of each video's title and description."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.baselines.text import TextBaseline
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import Notes, Settings
from vidi_tools.bench.options import BenchOptions
from vidi_tools.errors import VidiError

if TYPE_CHECKING:
    from vidi_tools.bench.training.lstm import LstmClassifier

_DEFAULT_EPOCHS = 15


class TextLstm(TextBaseline):
    """An LSTM on word embeddings, which are learnt from the training texts alone."""

    name = "text-lstm"
    summary = "An LSTM on the words of titles and descriptions."
    version = 1

    @classmethod
    def training_settings(cls, options: BenchOptions, data: ClipData) -> Settings:
        return {"epochs": options.epochs or _DEFAULT_EPOCHS}

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        import torch

        from vidi_tools.bench.features.words import build_vocabulary
        from vidi_tools.bench.training.lstm import LabelledTexts

        texts = self.training_texts(train)
        vocabulary = build_vocabulary(texts)
        if not vocabulary:
            raise VidiError(
                "no training title has a word. Run `vidi bench text`, which also reads symbols."
            )
        options = self.context.options
        torch.manual_seed(options.seed)
        self._network = self._new_network(vocabulary)
        best_epoch = self._network.fit(
            train=LabelledTexts(texts, self.targets(train)),
            val=LabelledTexts([example.text for example in val], self.targets(val)),
            epochs=options.epochs or _DEFAULT_EPOCHS,
            progress=self.context.progress,
        )
        self._network.save(self.context.weights_file)
        return {"vocabulary": vocabulary, "best_epoch": best_epoch}

    def load(self, notes: Notes) -> None:
        self._network = self._new_network(notes["vocabulary"])
        self._network.load(self.context.weights_file)

    def scores(self, examples: Sequence[Example]) -> Array:
        logits = self._network.logits(self.texts_to_score(examples))
        return logits.double().softmax(dim=1).numpy()

    def _new_network(self, vocabulary: Sequence[str]) -> LstmClassifier:
        from vidi_tools.bench.training.lstm import LstmClassifier
        from vidi_tools.models.devices import pick_device

        device = pick_device(self.context.options.device)
        return LstmClassifier(vocabulary, len(self.context.classes)).to(device)
