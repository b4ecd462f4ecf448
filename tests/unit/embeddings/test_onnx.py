import shutil

import pytest

from teamgraph_core.errors import Invalid, Unavailable
from tests.embeddings.models import TABLE, assert_parallel, documents, onnx_model, rows


async def space(embedder):
    return embedder.model


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({}, lambda tokens: tokens.mean(axis=0)),
        ({"pooling_mode_cls_token": True}, lambda tokens: tokens[0]),
        ({"pooling_mode_max_tokens": True}, lambda tokens: tokens.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
    ],
)
def test_pooling_and_length_come_from_the_models_own_files(with_embedder, tmp_path, config, pool):
    onnx_model(tmp_path, {"1_Pooling/config.json": config, "sentence_bert_config.json": {"max_seq_length": 3}})
    [vector] = with_embedder(documents("invoices round half even"), TEAMGRAPH_EMBEDDER=tmp_path)
    assert_parallel(vector, pool(rows("invoices round half")))


@pytest.mark.parametrize("source", ["files", "settings"])
def test_queries_and_documents_get_their_prefixes(with_embedder, tmp_path, source):
    prompts = {"config_sentence_transformers.json": {"prompts": {"query": "query ", "passage": "passage "}}}
    variables = {"TEAMGRAPH_EMBEDDER_QUERY_PREFIX": "query ", "TEAMGRAPH_EMBEDDER_DOCUMENT_PREFIX": "passage "}
    onnx_model(tmp_path, prompts if source == "files" else {})

    async def embed(embedder):
        return await embedder.embed_query("round", 60), await embedder.embed_documents(["round"])

    query, [document] = with_embedder(embed, TEAMGRAPH_EMBEDDER=tmp_path, **(variables if source == "settings" else {}))
    assert_parallel(query, rows("query round").sum(axis=0))
    assert_parallel(document, rows("passage round").sum(axis=0))


def test_a_text_gets_the_same_vector_as_a_query_and_as_a_document(with_embedder, tmp_path):
    async def embed(embedder):
        return await embedder.embed_query("invoices round", 60), await embedder.embed_documents(["invoices round"])

    query, [document] = with_embedder(embed, TEAMGRAPH_EMBEDDER=onnx_model(tmp_path))
    assert query.tolist() == document.tolist()
    assert_parallel(document, rows("invoices round").sum(axis=0))


def test_a_folders_vector_space_follows_its_content_and_not_its_place(with_embedder, tmp_path):
    first = with_embedder(space, TEAMGRAPH_EMBEDDER=onnx_model(tmp_path / "a"))
    assert with_embedder(space, TEAMGRAPH_EMBEDDER=shutil.copytree(tmp_path / "a", tmp_path / "b")) == first
    assert with_embedder(space, TEAMGRAPH_EMBEDDER=tmp_path / "b", TEAMGRAPH_EMBEDDER_POOLING="cls") != first
    assert with_embedder(space, TEAMGRAPH_EMBEDDER=onnx_model(tmp_path / "a", table=-TABLE)) != first


def test_a_query_does_not_wait_for_a_model_that_is_loading(with_embedder, tmp_path):
    with pytest.raises(Unavailable, match="still loading"):
        with_embedder(lambda embedder: embedder.embed_query("round", 0), TEAMGRAPH_EMBEDDER=onnx_model(tmp_path))


def test_a_folder_without_a_model_is_refused(with_embedder, tmp_path):
    with pytest.raises(Invalid, match=r"needs tokenizer\.json"):
        with_embedder(space, TEAMGRAPH_EMBEDDER=tmp_path)
