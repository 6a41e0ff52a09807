"""The two short cuts that keep a long Markdown text quick."""

from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from dodo_flow.documents.markdown import normal_form
from dodo_flow.graph.fingerprints import MAX_PARSED_BYTES, Source, matches, stamp


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab1 \t\xa0\u3000中-+#>|!]():;.\"'{}^$%=@/\n", max_size=30))
def test_a_line_that_is_only_words_has_the_form_that_the_parser_gives_it(text):
    quick = normal_form.normal_form(text)
    with mock.patch.object(normal_form, "_MARKUP"):  # It then finds markup in every line.
        assert normal_form.normal_form(text) == quick


def test_past_the_limit_only_the_same_text_matches_also_for_a_stamp_that_has_a_meaning():
    text = b"- An item\n" * (MAX_PARSED_BYTES // 9)
    for recorded in (stamp(Source(text)), f"{'0' * 32} {stamp(Source(text))}"):
        assert matches(Source(text.replace(b"\n", b"\r\n")), recorded)
        assert not matches(Source(text.replace(b"-", b"*")), recorded)
        assert not matches(Source(text + b"- Another\n"), recorded)
