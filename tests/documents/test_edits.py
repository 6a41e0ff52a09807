"""A person's lines are known by their place, in documents whose lines mostly repeat."""

import random

import pytest

from dodo_flow.documents.markdown.edits import hand_edit

STEPS = [
    "- **THEN** it is refused",
    "- **THEN** it is allowed",
    "- **AND** it is logged",
    "- [ ] Guests",
    "- [x] Guests",
]
REFUSED, ALLOWED, LOGGED, UNTICKED, TICKED = STEPS


def document(**scenarios):
    return "".join(
        f"#### Scenario: {name}\n" + "".join(f"{step}\n" for step in steps) for name, steps in scenarios.items()
    )


def recorded(edit, text):
    """The edit as it is known after `text` has landed."""
    return hand_edit(text, text, edit.lines_in(text), edit.still_struck(text))


@pytest.mark.parametrize(
    ("generated", "edited", "phrase"),
    [
        ([ALLOWED], [REFUSED], f"drops the line: {REFUSED}"),
        ([ALLOWED], [ALLOWED, LOGGED], f"drops the line: {LOGGED}"),
        ([ALLOWED, LOGGED], [ALLOWED], f"brings back the line: {LOGGED}"),
        ([UNTICKED], [TICKED], f"drops the line: {TICKED}"),
        ([TICKED], [UNTICKED], f"brings back the line: {TICKED}"),
    ],
)
def test_an_edit_is_undone_though_its_lines_stand_elsewhere(generated, edited, phrase):
    edit = hand_edit(document(Other=STEPS, Guest=edited), document(Other=STEPS, Guest=generated))
    edit = recorded(edit, document(New=STEPS, Other=STEPS, Guest=edited))
    assert phrase in edit.undone_by(document(Other=STEPS, Guest=generated, Last=STEPS))
    assert not edit.undone_by(document(Guest=edited, Last=STEPS, Other=STEPS))


def test_a_line_like_a_persons_may_go_and_a_heading_may_be_reworded():
    edit = hand_edit(document(Anyone=[REFUSED], Guest=[REFUSED]), document(Anyone=[REFUSED], Guest=[ALLOWED]))
    assert not edit.undone_by(document(Anyone=[LOGGED], Visitor=[REFUSED]))


def test_outcomes_that_a_person_exchanged_stay_exchanged():
    generated, edited = document(Admin=[REFUSED], Guest=[ALLOWED]), document(Admin=[ALLOWED], Guest=[REFUSED])
    assert recorded(hand_edit(edited, generated), edited).undone_by(generated)


def test_sections_of_one_name_are_told_apart():
    def spec(*outcomes):
        return "".join(f"### Rule {number}\n" + document(Called=[each]) for number, each in enumerate(outcomes))

    edit = recorded(hand_edit(edited := spec(REFUSED, REFUSED, ALLOWED), spec(REFUSED, ALLOWED, ALLOWED)), edited)
    assert edit.undone_by(spec(REFUSED, ALLOWED, REFUSED))
    assert not edit.undone_by(spec(ALLOWED, REFUSED, REFUSED))


@pytest.mark.parametrize("seed", range(4))
def test_any_edit_outlasts_revisions_of_other_places_and_its_undoing_is_seen(seed):
    chance = random.Random(seed)
    for _ in range(60):
        scenarios = {f"S{number}": chance.choices(STEPS, k=chance.randint(1, 4)) for number in range(5)}
        generated = scenarios["S0"]
        edited, at = list(generated), chance.randrange(len(generated))
        others = [step for step in STEPS if step != generated[at]]
        edited[at : at + 1] = chance.choice([[], [chance.choice(others)], [generated[at], chance.choice(STEPS)]])
        scenarios["All"] = STEPS
        edit = hand_edit(document(**scenarios | {"S0": edited}), document(**scenarios))
        for revision in range(3):
            scenarios[chance.choice(["S1", "S2", f"New{revision}"])] = chance.choices(STEPS, k=3)
            scenarios = dict(chance.sample(list(scenarios.items()), len(scenarios)))
            assert edit.undone_by(document(**scenarios))
            revised = document(**scenarios | {"S0": edited})
            assert not edit.undone_by(revised)
            edit = recorded(edit, revised)
