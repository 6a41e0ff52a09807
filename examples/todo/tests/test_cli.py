from tests.support import CommandTest


class Items(CommandTest):
    def test_a_new_list_is_empty(self):
        assert self.todo("list") == []

    def test_an_added_item_is_listed(self):
        self.todo("add", "Buy milk")
        assert self.todo("list") == ["Buy milk"]
