"""Train, store and run an LSTM that classifies texts."""

import copy
import math
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.evaluation.metrics import top_k_hits
from vidi_tools.bench.features.words import split_words
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.jobs import Progress

# The numbers of the tokens that are not in the vocabulary.
_PADDING = 0
_UNKNOWN = 1
_FIRST_WORD = 2

_WIDTH = 128  # of the embeddings and of the LSTM's state
_EMBEDDING_STD = 0.1  # torch's 1 would leave a rare word with little but its random start.
_DROPOUT = 0.3
_LEARNING_RATE = 0.005
_MAX_GRADIENT_NORM = 1.0
_MAX_BATCH = 32  # texts
_MIN_STEPS_PER_EPOCH = 8  # A small training set reaches this with smaller batches.
_INFERENCE_BATCH = 256


class LabelledTexts(NamedTuple):
    """Texts, with whether each has each class as (texts, classes)."""

    texts: Sequence[str]
    targets: Array


class LstmClassifier(nn.Module):
    """Word embeddings, one LSTM layer, the maximum of its states, and a logit for each class."""

    def __init__(self, vocabulary: Sequence[str], class_count: int) -> None:
        super().__init__()
        self._token_of_word = {word: token for token, word in enumerate(vocabulary, _FIRST_WORD)}
        self.embedding = nn.Embedding(_FIRST_WORD + len(vocabulary), _WIDTH)
        nn.init.normal_(self.embedding.weight, std=_EMBEDDING_STD)
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, batch_first=True)
        self.dropout = nn.Dropout(_DROPOUT)
        self.head = nn.Linear(_WIDTH, class_count)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        """Return the logits (texts, classes) of texts that are given as tokens."""
        tokens = pad_sequence(list(texts), batch_first=True, padding_value=_PADDING)
        tokens = tokens.to(self.head.weight.device)
        states, _ = self.lstm(self.dropout(self.embedding(tokens)))
        is_padding = (tokens == _PADDING).unsqueeze(2)
        pooled = states.masked_fill(is_padding, -math.inf).amax(dim=1)
        logits: Tensor = self.head(self.dropout(pooled))
        return logits

    def fit(self, train: LabelledTexts, val: LabelledTexts, epochs: int, progress: Progress) -> int:
        """Train, keep the epoch with the best validation accuracy, and return its number from 1.

        If no validation example has a text, the last epoch is kept.
        """
        tokens = [self._tokenise(text) for text in train.texts]
        targets = torch.from_numpy(train.targets).float().to(self.head.weight.device)
        label_shares = targets / targets.sum(dim=1, keepdim=True)
        optimiser = torch.optim.Adam(self.parameters(), _LEARNING_RATE, fused=True)

        best_accuracy = 0.0
        best_epoch = 0
        best_state = self.state_dict()
        progress.start("training", epochs, "epoch")
        for epoch in range(1, epochs + 1):
            self._train_epoch(tokens, label_shares, optimiser)
            accuracy = self._validation_accuracy(val)
            if accuracy >= best_accuracy:
                best_accuracy = accuracy
                best_epoch = epoch
                best_state = copy.deepcopy(self.state_dict())
            progress.advance()
        self.load_state_dict(best_state)
        return best_epoch

    @torch.inference_mode()
    def logits(self, texts: Sequence[str]) -> Tensor:
        """Return the logits (texts, classes), on the CPU."""
        self.eval()
        batches = batched(map(self._tokenise, texts), _INFERENCE_BATCH, strict=False)
        return torch.cat([self(batch).cpu() for batch in batches])

    def save(self, path: Path) -> None:
        """Write the weights to a safetensors file."""
        # On a GPU the LSTM's weights share one buffer, which safetensors would refuse.
        tensors = {name: tensor.cpu() for name, tensor in self.state_dict().items()}
        with atomic_file(path, path.with_suffix(".part")) as staged:
            save_file(tensors, staged)

    def load(self, path: Path) -> None:
        """Read the weights that `save` wrote."""
        self.load_state_dict(load_file(path))

    def _tokenise(self, text: str) -> Tensor:
        """Return the number of each word. A text with no words is read as one unknown word."""
        tokens = [self._token_of_word.get(word, _UNKNOWN) for word in split_words(text)]
        return torch.tensor(tokens or [_UNKNOWN])

    def _train_epoch(
        self, tokens: Sequence[Tensor], label_shares: Tensor, optimiser: torch.optim.Optimizer
    ) -> None:
        self.train()
        batch_size = min(math.ceil(len(tokens) / _MIN_STEPS_PER_EPOCH), _MAX_BATCH)
        for rows in batched(torch.randperm(len(tokens)).tolist(), batch_size, strict=False):
            logits = self([tokens[row] for row in rows])
            loss = cross_entropy(logits, label_shares[list(rows)])
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self.parameters(), _MAX_GRADIENT_NORM)
            optimiser.step()

    def _validation_accuracy(self, val: LabelledTexts) -> float:
        if not any(val.texts):
            return 0.0  # All epochs tie.
        return float(top_k_hits(self.logits(val.texts).numpy(), val.targets, k=1).mean())
