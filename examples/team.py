"""Two scouts write to a shared store, and then an editor reads it. Run: python examples/team.py [MODEL]"""

import sys

from bearsword.teams.member import Member
from bearsword.teams.team import Team
from bearsword.workflows.files import parse_workflow

SCOUTING = """
steps:
  - {tool: memory_new, aux_prompt: "Think it over in a private note: ${{job}}"}
  - {tool: shared_new, aux_prompt: "Tell the team: ${{job}}"}
  - {tool: finish_job, with: {result: Shared.}}
"""
EDITING = """
steps:
  - {tool: shared_search, with: {query: "${{job}}"}}
  - {tool: finish_job, aux_prompt: "${{job}}"}
"""

model = sys.argv[1] if len(sys.argv) > 1 else "mock"
scouts = [
    Member(name, model, "You know about bears.", role="scout", workflow=parse_workflow(SCOUTING))
    for name in ("north", "south")
]
editor = Member("editor", model, "You sum up what the team found.", workflow=parse_workflow(EDITING))
team = Team("bear-team", [*scouts, editor])

for topic in ("What do bears eat?", "Where do bears sleep?", "How fast do bears run?"):
    team.post(topic, to="scout")
team.run()
team.post("Write a short guide to bears.", to="editor")
for job in team.run():
    print(f"{job.id}. {job.text} {job.holder}: {job.result}")
print(f"{team.counts().calls} model calls. The tapes replay: {team.replay() == team.jobs()}")
