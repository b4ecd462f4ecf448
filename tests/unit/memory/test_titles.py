import pytest

from teamgraph_memory.knowledge.model.titles import contradicts, title_key

RESPELT = [
    ("Name the column user_id", "Name the column userId"),
    ("Use `userId`", "Use `UserId`"),
    ("Use userId in payloads", "Use userID in payloads"),
    ("Call the header user-id", "Call the header user_id"),
    ("Name it MAX_SIZE", "Name it max_size"),
    ("Pass --dry-run first", "Pass --dryrun first"),
    ("Name tests cart.test.ts", "Name tests cart-test.ts"),
    ("Use user_id, not userId", "Use userId, not user_id"),
    ("Prefer user_id over userId", "Prefer userId over user_id"),
]
SAME = [
    ("Name the column user_id", "name the column `user_id`."),
    ("Pin Node.js", "pin node.js"),
    ("Consistent 8px spacing grid", "  consistent 8 PX spacing-grid!"),
    ("Don't call `eval`", "dont call eval."),
    ("Straße zuerst", "STRASSE ZUERST"),
    ("支付回调需要幂等处理", "支付回调，需要幂等处理。"),
]
DIFFERENT = [
    *RESPELT,
    ("Use userid", "Use userId"),
    ("Name it _cache", "Name it cache"),
    ("Call the table `User`", "Call the table `user`"),
    ("Timeout < 5 s", "Timeout > 5 s"),
    ("Use a 1.5 line height", "Use a 15 line height"),
    ("Offset by -1", "Offset by 1"),
    ("Compare with != only", "Compare with = only"),
    ("Write it in C++", "Write it in C#"),
    ("Write it in C#", "Write it in C"),
    ("Discounts stop at 50%", "Discounts stop at $50"),
    ("कल", "काल"),
]
OPPOSED = [
    *RESPELT,
    ("Use user_id, not userId", "Always use userId"),
    ("Log the user_id", "Never log the user_id"),
    ("Always show the copy button", "Never show the copy button"),
    ("AI responses must have a copy button", "AI responses must not have a copy button"),
    ("Use tabs, not spaces", "Use spaces, not tabs"),
    ("Indent with tabs", "Indent with spaces"),
    ("Prefer REST over GraphQL", "Prefer GraphQL over REST"),
    ("Enable caching for search results", "Disable caching for search results"),
    ("Run migrations before deploying", "Run migrations after deploying"),
    ("Inline styles are allowed", "Inline styles are forbidden"),
    ("Use an 8px spacing grid", "Use a 4px spacing grid"),
    ("Webhooks are signed", "Webhooks are unsigned"),
    ("Sonnet supports adaptive thinking", "Sonnet doesn’t support adaptive thinking"),
    ("Timeout < 5 s", "Timeout > 5 s"),
    ("Cache API responses", "Skip caching API responses"),
    ("Use camelCase for JSON keys", "Use snake_case for JSON keys"),
    ("Use single quotes", "Use double quotes"),
]
COMPATIBLE = [
    ("Use user_id", "Never use userId"),
    ("Use user_id, not userId", "Prefer `user_id` to `userId`"),
    ("Use user_id in SQL", "Use userId in JSON"),
    ("Pin GitHub actions", "Pin github actions"),
    ("Don't cache API responses", "Skip caching API responses"),
    ("Never use console.log", "Use the logger instead of console.log"),
    ("Never use inline styles", "Inline styles are not allowed"),
    ("No red buttons", "Buttons must not be red"),
    ("Never deploy without a review", "Always review a deploy"),
    ("Keep spacing consistent", "No inconsistent spacing"),
    ("Never hide the copy button", "Always show the copy button"),
    ("Spacing must follow the 8px grid", "Never use arbitrary spacing"),
    ("The free plan has 100 credits", "The pro plan has 3000 credits"),
    ("Show prices with tax", "Never show stack traces"),
]


@pytest.mark.parametrize(("one", "other"), SAME + DIFFERENT)
def test_a_title_is_the_same_whatever_its_case_spacing_and_punctuation(one, other):
    assert (title_key(one) == title_key(other)) == ((one, other) in SAME)


@pytest.mark.parametrize(("one", "other"), OPPOSED + COMPATIBLE)
def test_opposites_are_told_from_other_wordings(one, other):
    assert contradicts(one, other) == contradicts(other, one) == ((one, other) in OPPOSED)
