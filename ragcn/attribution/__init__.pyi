from ragcn.models.wrapped import CustomModel as CustomModel
from ragcn.models.wrapped import Model as Model

from .dispatch import METHODS as METHODS
from .dispatch import explain as explain
from .dispatch import methods_for as methods_for
from .explanation import Explanation as Explanation
from .metrics.clip_means import summarize as summarize
from .metrics.comparison import EVIDENCE as EVIDENCE
from .metrics.comparison import Comparison as Comparison
from .metrics.comparison import compare as compare
from .question import BASELINES as BASELINES
from .streams import atlas as atlas
from .streams import coverage as coverage
