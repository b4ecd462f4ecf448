from teamgraph_hook.guard.evaluator import PolicyEvaluator as Judge  # TEMP-ALIAS

__all__ = ["Judge"]
