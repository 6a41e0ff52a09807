from dodo_flow.base import dag

GRAPH = {
    "ship": ["test", "docs", "unknown"],
    "alone": [],
    "docs": ["plan"],
    "test": ["code"],
    "code": ["plan"],
    "plan": [],
}


def test_names_stay_as_written_but_for_what_they_need():
    assert dag.in_order(GRAPH) == ["plan", "code", "test", "docs", "ship", "alone"]
    assert list(dag.cycles(GRAPH)) == []


def test_paths_are_followed_both_ways():
    assert dag.ancestors(GRAPH, "ship") == {"plan", "code", "test", "docs"}
    assert dag.depths(GRAPH) == {"plan": 0, "code": 1, "test": 2, "docs": 1, "ship": 3, "alone": 0}
    assert dag.depths(dag.inverted(GRAPH)) == {"plan": 3, "code": 2, "test": 1, "docs": 1, "ship": 0, "alone": 0}
    assert dag.longest_path(GRAPH) == ["plan", "code", "test", "ship"]
    assert dag.longest_path({"a": [], "b": [], "c": ["b", "a"], "d": ["a"]}) == ["b", "c"]
    assert dag.longest_path({}) == []


def test_a_cycle_is_reported_and_stops_no_walk():
    graph = {"top": ["a"], "a": ["b"], "b": ["a"], "self": ["self"]}
    assert list(dag.cycles(graph)) == [["a", "b", "a"], ["self", "self"]]
    assert dag.in_order(graph) == ["b", "a", "top", "self"]
    assert [name for name in graph if name in dag.ancestors(graph, name)] == ["a", "b", "self"]
    assert dag.longest_path(graph) == ["b", "a", "top"]


def test_only_some_of_many_cycles_are_reported():
    graph = {str(n): [str(other) for other in range(200) if other != n] for n in range(200)}
    assert len(list(dag.cycles(graph))) == 20


def test_a_long_chain_needs_no_deep_stack():
    graph = {str(n): [str(n + 1)] for n in range(20_000)}
    assert dag.longest_path(graph) == dag.in_order(graph) == list(reversed(graph))
    assert len(dag.ancestors(graph, "0")) == 19_999
