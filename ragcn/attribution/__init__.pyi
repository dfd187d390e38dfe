from .baselines import BASELINES as BASELINES
from .custom import CustomModel as CustomModel
from .custom import Model as Model
from .explanation import Explanation as Explanation
from .methods import METHODS as METHODS
from .methods import explain as explain
from .methods import methods_for as methods_for
from .streams import atlas as atlas
