"""The knowledge operations. A handler fetches what a function of the other folders needs, and calls it."""

from teamgraph_memory.knowledge.handlers import administering, enforcing, proposing, recording, reporting
from teamgraph_runtime.routes import combined

routes = combined([recording.routes, proposing.routes, enforcing.routes, administering.routes, reporting.routes])
