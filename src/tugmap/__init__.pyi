from . import analysis as analysis
from . import datasets as datasets
from . import metrics as metrics
from . import plots as plots
from .analysis.estimator import Embedding as Embedding
from .analysis.sweep import sweep as sweep
from .graph.api import eigenmaps as eigenmaps
from .graph.api import neighbors as neighbors
from .graph.api import pca as pca
from .io.kmers import signatures as signatures
from .metrics.api import score as score
from .run.embed import embed as embed
from .run.run import Run as Run
from .run.run import load as load
from .runtime.messages import DataWarning as DataWarning
from .space.space import Neighbors as Neighbors
from .view.compare import compare as compare
from .view.watch import watch as watch
from .view.widget import View as View

__version__: str
