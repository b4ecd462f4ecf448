from tests.support.knowledge import own_knowledge, product


def test_feedback_given_three_times_fails_a_build_in_a_third_repository(each_store):
    policy = f'[project]\nproducts = ["{product("chat")}"]'
    with own_knowledge(each_store):
        web, ios, desktop = (each_store.project(policy, name=name) for name in ("web", "ios", "desktop"))
        check = {"paths": ["src/**/*.css"], "forbid": r"(margin|padding): *[13579]px"}
        for repository, title, words in (
            (web, "Keep to the 8px spacing grid", "Spacing is inconsistent on the chat screen."),
            (ios, "keep to the 8px spacing grid!", "Spacing is broken again."),
            (web, "Keep to the 8 px spacing-grid", "Reminding again about spacing."),
        ):
            rules = [{"title": title, "type": "design", **check}]
            said = {"source": "Dana", "role": "founder", "feedback": words, "rules": rules}
            (id,) = repository.agent("dev").tool("knowledge_ingest", **said).structured_content["rule_ids"]
        ci = {"TEAMGRAPH_TOKEN": desktop.owner.ci_token_create(name="ci")["token"]}
        assert desktop.agent("dev").knowledge_briefing()["ids"] == [id]

        desktop.git("switch", "-qc", "sidebar")
        desktop.commit({"src/ui/sidebar.css": ".sidebar {\n  width: 240px;\n  margin: 5px;\n}\n"})
        for _ in range(2):
            blocked = desktop.cli("gate", "--base", "main", status=1, **ci).stdout
            assert blocked.startswith(
                f'src/ui/sidebar.css:3: error: "Keep to the 8px spacing grid" ({id}, asked for by Dana'
            )
        desktop.commit({"src/ui/sidebar.css": ".sidebar {\n  width: 240px;\n  margin: 8px;\n}\n"})
        assert desktop.cli("gate", "--base", "main", **ci).stdout == "Passed: 1 path changed since main.\n"

        story = desktop.agent("dev").tool("knowledge_trace", rule_id=id).structured_content
        assert (story["rule"]["repeat_count"], story["rule"]["enforcement"]) == (4, "ci-gate")
        assert [(each["repo"], each["raw_text"][:10]) for each in story["origin"]] == [
            ("web", "Spacing is"),
            ("ios", "Spacing is"),
            ("web", "Reminding "),
        ]
        assert [(each["repo"], each["detected_by"], each["places"]) for each in story["violations"]] == [
            ("desktop", "ci", ["src/ui/sidebar.css:3"]),
            ("web", "repeated-feedback", []),
            ("ios", "repeated-feedback", []),
        ]
        assert [(each["action"], each["detail"]) for each in story["history"]] == [("escalated", "must to ci-gate")]
