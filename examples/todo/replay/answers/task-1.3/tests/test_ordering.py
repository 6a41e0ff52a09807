from unittest import TestCase

from todo.ordering import earliest_first


class EarliestFirst(TestCase):
    def test_undated_items_come_last(self):
        undated = {"title": "a"}
        later = {"title": "b", "due": "2030-10-01"}
        earlier = {"title": "c", "due": "2030-09-30"}
        assert earliest_first([undated, later, earlier]) == [earlier, later, undated]

    def test_ties_keep_their_order(self):
        items = [{"title": "z"}, {"title": "a"}]
        assert earliest_first(items) == items
