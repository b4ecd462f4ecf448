from tests.support.teamwork import take_texts


def test_a_post_wakes_whom_it_mentions_and_is_read_once(project):
    ann, bob = project.agent("ann"), project.agent("bob")
    assert ann.channel(name="#Design", text="@bob, ask @owner")["woke"] == ["bob", "@owner"]
    assert "In #design, post 1" in take_texts(bob)
    assert bob.channel()["unread"] == {"general": 0, "design": 1}
    assert [post["text"] for post in bob.channel(name="design")["posts"]] == ["@bob, ask @owner"]
    assert bob.channel(name="design")["posts"] == []
    assert len(bob.channel(name="design", after=0)["posts"]) == 1
