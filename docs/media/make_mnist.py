"""Make the README's clip: python docs/media/make_mnist.py mnist.npz, where the file holds X (70,000 x 784) and y."""

import sys
from pathlib import Path

import numpy as np

import tugmap as tm

mnist = np.load(sys.argv[1])
view = tm.watch(mnist["X"], color=mnist["y"])
title = "t-SNE of MNIST's 70,000 digits"
view.export(Path(__file__).with_name("mnist.gif"), size=(500, 480), seconds=7.5, colors=22, names=True, title=title)
