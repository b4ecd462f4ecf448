"""What every feature of the experts service works with."""

from dataclasses import dataclass

from teamgraph_experts.questions.desks import Desks
from teamgraph_experts.settings import ExpertSettings
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.sources import Sources


@dataclass(frozen=True)
class Experts:
    runtime: Runtime
    settings: ExpertSettings
    sources: Sources
    desks: Desks
