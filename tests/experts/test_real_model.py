"""A model this small proves the wire, not the answers."""

from tests.support.llama import llama_server


def test_a_real_local_model_answers_and_the_answer_is_remembered(staffed, shop, tmp_path):
    shop.apply('experts.orders = {description = "Refunds", seed = "docs/orders.md", model = "openai:smollm2"}')
    with llama_server(tmp_path / "llama.log") as url:
        staffed.stop("experts")
        staffed.start("experts", settings={"OPENAI_BASE_URL": url, "OPENAI_API_KEY": ""})
        try:
            asked = shop.cli("ask", "orders", "Where do refunds go back to?")
        finally:
            staffed.stop("experts")
            staffed.start("experts")
    remembered = shop.owner.session_info(domain="orders")
    assert asked.stdout.strip()
    assert remembered["questions"] == 1
    assert remembered["usage"]["input_tokens"] > 100
    assert remembered["usage"]["output_tokens"] > 0
