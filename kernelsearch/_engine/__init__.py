"""The one engine: from settings to a plan, and from a plan to a verdict and a model.

The command, the estimators and the papers all call ``plan.plan_study``, and then ``run.run_study``.
"""
