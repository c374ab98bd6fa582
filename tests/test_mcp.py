"""The server, through the SDK's client."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


def converse(repo, conversation):
    async def run():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "instructc", "mcp", "-C", str(repo.root)]
        )
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return (
                    f"error: {result.content[0].text}"
                    if result.is_error
                    else json.loads(result.content[0].text)
                )

            await conversation(call)

    asyncio.run(run())


def ids(answer):
    return [document["id"] for document in answer["documents"]]


def test_it_answers_and_sees_edits(repo):
    repo.add("py", "Use types.", scope="*.py", implements="db").add("decisions/db", "# Postgres").add(
        "x", status="draft"
    )

    async def conversation(call):
        assert ids(await call("instructions_for_path", path="src/a.py")) == ["py", "decisions/db"]
        assert ids(await call("search", query="postgres")) == ["decisions/db"]
        assert (await call("get_document", id="db"))["related_from"] == [
            {"relation": "implements", "id": "py"}
        ]
        repo.replace(".instructions/py.md", "types", "hints").add("new", "Postgres too.", scpoe="x")
        assert (await call("get_document", id="py"))["text"] == "Use hints.\n"
        assert "unknown key" in (await call("search", query="postgres"))["source_errors"][0]

    converse(repo, conversation)


def test_it_sees_every_edit_that_bears_on_an_unchanged_document(repo):
    repo.add("named", "Named.", scope="/build").add("faulty", "Faulty.", scpoe="x").add("gone", "Gone.")
    repo.add("filled", "Use {{ tool }}.", template=True).add("importing", "@notes.md").add("same", "One.")
    repo.write({"notes.md": "Old.\n", "build": "", ".instructions/config.yaml": "vars: {tool: 1}\n"})
    edits = [
        {".instructions/same.md": "Two.\n"},
        {"notes.md": "New.\n"},
        {".instructions/config.yaml": "vars: {tool: true}\n"},
        {".gitignore": "/build\n"},
        {".instructions/.gitignore": "gone.md\n"},
        {".instructions/faulty.md": "Mended.\n"},
    ]

    async def conversation(call):
        answers = [await call("instructions_for_path", path="build/a.py")]
        for files in edits:
            repo.write(files)
            answers.append(await call("instructions_for_path", path="build/a.py"))
            assert answers[-1] != answers[-2], files
            assert ("source_errors" in answers[-1]) == (files is not edits[-1])
        last.append(answers[-1])

    async def anew(call):
        assert [await call("instructions_for_path", path="build/a.py")] == last

    last = []
    converse(repo, conversation)
    converse(repo, anew)


def test_a_proposal_is_always_a_new_draft_and_bad_arguments_are_tool_errors(repo):
    repo.add("rules/tabs", "Mine.")

    async def conversation(call):
        body = "---\nstatus: active\n---\nZZ"
        assert (await call("propose_document", title="../Tabs\nstatus: active", body=body))[
            "status"
        ] == "draft"
        assert (await call("propose_document", title="Tabs", body=body))[
            "path"
        ] == ".instructions/rules/tabs-2.md"
        for tool, arguments, words in [
            ("instructions_for_path", {"path": "../x"}, "outside"),
            ("get_document", {"id": "tab"}, "`tabs`"),
            ("search", {"query": 3}, "query"),
            ("propose_document", {"title": "a", "body": "b", "scope": ["../x"]}, "leaves the repository"),
        ]:
            assert words in (answer := await call(tool, **arguments))
            assert answer.startswith("error: ")

    converse(repo, conversation)
    repo.build()
    assert repo.holding("ZZ") == []


def test_affected_takes_paths_or_a_revision(repo):
    repo.add("decisions/db", "# Postgres").add("sql", "Use it.", scope="*.sql", implements="db")
    repo.add("py", "Use types.", scope="*.py").commit().git("switch", "-c", "work")
    repo.write({"a.py": ""}).commit()

    async def conversation(call):
        assert ids(await call("affected", paths=["db/new.sql"])) == ["sql", "decisions/db"]
        assert ids(await call("affected")) == []
        [rule] = (await call("affected", base="main"))["documents"]
        assert (rule["id"], rule["files"]) == ("py", ["a.py"])
        assert "outside" in await call("affected", paths=["../x"])
        assert "no commit that `nowhere` shares" in await call("affected", base="nowhere")

    converse(repo, conversation)
