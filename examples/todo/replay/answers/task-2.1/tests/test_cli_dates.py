from tests.support import CommandTest


class DatesOnTheCommandLine(CommandTest):
    def test_the_list_shows_dates_and_marks_in_order(self):
        self.todo("add", "Buy milk")
        self.todo("add", "Retire", "--due", "2999-01-01")
        self.todo("add", "Pay rent", "--due", "2001-01-01")
        assert self.todo("list") == ["Pay rent (2001-01-01, overdue)", "Retire (2999-01-01)", "Buy milk"]

    def test_a_refused_date_adds_nothing(self):
        self.todo("add", "Relax", "--due", "someday", status=2)
        assert self.todo("list") == []
