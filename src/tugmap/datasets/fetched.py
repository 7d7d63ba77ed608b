"""Real data that is too large to bundle: downloaded once by scikit-learn, or read from a local folder."""

import os
from pathlib import Path

import numpy as np

from tugmap.data.dataset import Example
from tugmap.io.files import read_file

FOLDER_VARIABLE = "TUGMAP_DATA"


def mnist(folder: str | os.PathLike[str] | None = None) -> Example:
    """70,000 handwritten digits of 28 x 28 pixels (uint8), labelled 0 to 9.

    Read from `mnist.npz` (arrays `X` and `y`) in `folder`, or in the folder that the environment variable TUGMAP_DATA
    names. With neither, scikit-learn downloads the data once and keeps it.
    """
    if path := _local_file(folder, "mnist.npz"):
        with np.load(path) as arrays:
            X, labels = arrays["X"], arrays["y"]
    else:
        from sklearn.datasets import fetch_openml

        X, labels = fetch_openml("mnist_784", version=1, return_X_y=True, as_frame=False)
    about = "MNIST handwritten digits, by LeCun, Cortes and Burges."
    return Example(X.astype(np.uint8, copy=False), labels.astype(np.int64), about, images=(28, 28))


def newsgroups(folder: str | os.PathLike[str] | None = None) -> Example:
    """About 18,800 Usenet posts, labelled by their 20 newsgroups. `X` is a DataFrame with a "text" column.

    Read from `texts.jsonl.gz` (a JSON object a line, with "text" and "label") in `folder`, or in the folder that the
    environment variable TUGMAP_DATA names. With neither, scikit-learn downloads the posts once and keeps them; their
    headers, signatures and quotes are removed, so some are empty.
    """
    import pandas as pd

    if path := _local_file(folder, "texts.jsonl.gz"):
        posts = read_file(path).data
    else:
        from sklearn.datasets import fetch_20newsgroups

        found = fetch_20newsgroups(subset="all", remove=("headers", "footers", "quotes"))
        posts = pd.DataFrame({"label": np.asarray(found.target_names)[found.target], "text": found.data})
    about = "20 Newsgroups, collected by Lang (1995), as edited by Rennie."
    return Example(posts, posts["label"].to_numpy(), about, settings={"text": "text"})


def _local_file(folder: str | os.PathLike[str] | None, name: str) -> Path | None:
    folder = folder or os.environ.get(FOLDER_VARIABLE)
    if not folder:
        return None
    path = Path(folder).expanduser() / name
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no {name} in {path.parent}. To download the data, give no folder and unset {FOLDER_VARIABLE}."
        )
    return path
