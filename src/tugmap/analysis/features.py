"""The genes, words, pixels or columns of a data set, and their means and variances over groups of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tugmap.data.dataset import Dataset
from tugmap.io.dataframes import TableEncoder
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.runtime.ownership import check_unchanged, loaded
from tugmap.space.matrices import Matrix, block_size, take_columns, used_columns


def unmapped_columns(dataset: Dataset) -> list[str]:
    """The columns that the map is not made from. A word or a gene may have the name of one."""
    mapped = set(dataset.feature_names or ()) if isinstance(dataset.encoder, TableEncoder) else set()
    return [name for name in dataset.metadata.columns if name not in mapped]


@dataclass(frozen=True, eq=False)
class GroupStats:
    """Of each group: its size (g, 1), and the sums (g, d) of its values less `origin` and of their squares."""

    sizes: Floats
    sums: Floats
    squares: Floats
    origin: Floats

    @property
    def means(self) -> Floats:
        return np.asarray(self.origin + self.sums / np.maximum(self.sizes, 1))

    @property
    def variances(self) -> Floats:
        sizes = np.maximum(self.sizes, 1)
        return np.maximum(self.squares - self.sums**2 / sizes, 0) / np.maximum(sizes - 1, 1)

    def pooled(self, groups: Sequence[int]) -> "GroupStats":
        """Some groups as one."""
        sizes, sums, squares = (part[list(groups)].sum(axis=0) for part in (self.sizes, self.sums, self.squares))
        return GroupStats(sizes, sums, squares, self.origin)

    def effects(self, one: Sequence[int], other: Sequence[int]) -> Floats:
        """Cohen's d. Its spread is at least a tenth of that of all rows, so that constants give no infinity."""
        first, second, whole = self.pooled(one), self.pooled(other), self.pooled(range(len(self.sizes)))
        spread = np.sqrt(np.maximum((first.variances + second.variances) / 2, whole.variances / 100))
        return np.asarray((first.means - second.means) / np.where(spread > 0, spread, np.inf))


@dataclass(frozen=True, eq=False)
class Features:
    """A matrix with a row for each input row. In the user's units, its values are `matrix * scale + offset`."""

    matrix: Matrix
    names: list[str] | None
    scale: Floats | float = 1.0
    offset: Floats | float = 0.0

    @classmethod
    def of(cls, dataset: Dataset) -> "Features":
        """What the data measures; for distances and graphs, the numeric columns that came with them."""
        fields, encoder = dataset.metadata, dataset.encoder
        if (matrix := loaded(fields.matrix)) is not None:
            check_unchanged(matrix)
            if (used := used_columns(matrix)) is None or fields.matrix_names is not None:
                return cls(matrix, fields.matrix_names)
            return cls(take_columns(matrix, used), [f"x{column}" for column in used])
        if isinstance(encoder, TableEncoder) and encoder.spread is not None and encoder.centre is not None:
            return cls(dataset.matrix, encoder.feature_names, encoder.spread, encoder.centre)
        if dataset.kind == "features":
            return cls(dataset.matrix, dataset.feature_names)
        numbers = [each for each in map(fields.resolve, fields.columns) if each.kind == "number"]
        if not (numbers := [each for each in numbers if np.isfinite(each.values).all()]):
            raise ValueError(f"This needs features or numeric columns, and the data has only {dataset.space_name}.")
        return cls(np.column_stack([each.values for each in numbers]), [each.name for each in numbers])

    def name(self, column: int) -> str:
        """The name to colour by."""
        return f"x{column}" if self.names is None else self.names[column]

    def group_stats(self, codes: Ints, groups: int, job: Job) -> GroupStats:
        """One pass over the rows, of which those with a negative code are left out."""
        matrix, is_sparse = self.matrix, sparse.issparse(self.matrix)
        origin = np.zeros(matrix.shape[1]) if is_sparse else matrix[np.argmax(codes >= 0)].astype(np.float64)
        sums, squares = np.zeros((2, groups, matrix.shape[1]))
        size = block_size(matrix)
        for first in range(0, len(codes), size):
            job.advance(first / len(codes))
            part, block = codes[first : first + size], matrix[first : first + size].astype(np.float64)
            rows = np.flatnonzero(part >= 0)
            members = sparse.csr_array((np.ones(len(rows)), (part[rows], rows)), (groups, len(part)))
            block = block if is_sparse else block - origin
            sums, squares = sums + members @ block, squares + members @ (block * block)
        sizes = np.bincount(codes[codes >= 0], minlength=groups)[:, None]
        return GroupStats(sizes, sums * self.scale, squares * self.scale**2, origin * self.scale + self.offset)
