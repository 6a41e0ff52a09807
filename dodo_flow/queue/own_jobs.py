"""What the reviewer's and the resolver's jobs share. No workflow names their targets, so no build can retry them."""

from dodo_flow.base.errors import FlowError
from dodo_flow.base.workflow_language import TargetSpec
from dodo_flow.engine import recipe
from dodo_flow.engine.recipe import Job, Result, UsedUpError
from dodo_flow.graph.targets import Target


def target_named(name: str) -> Target:
    """Its inputs are all of the change's documents."""
    return Target(name, "document", TargetSpec(inputs=["*.md", "specs/**/*.md"]), name, (), ())


def run(job: Job[Result]) -> Result:
    with job.session.workspace() as workspace:
        try:
            return recipe.run(job, workspace)
        except UsedUpError as error:
            problems = error.fix.partition("\n")[2]
            raise FlowError(error.message, f"Try again with: flow run {job.change.id} --retry\n{problems}") from None
