import pytest

from teamgraph_checks.change import Change, FileChange
from teamgraph_checks.diffs import file_change
from teamgraph_checks.evaluation import evaluate
from teamgraph_checks.proof import validate_rule
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.operations.enforcement import EnforcedRule
from teamgraph_core.errors import Invalid

REPOSITORY = {
    "backend/app/__init__.py": "",
    "backend/app/db/__init__.py": "",
    "backend/app/redis/__init__.py": "",
    "backend/shared/secrets.py": "",
    "tsconfig.base.json": '\ufeff{ // Shared\r\n"compilerOptions": {"paths": {"@data/*": ["./web/src/db/*"],},},}',
    "web/tsconfig.json": '{"extends": "../tsconfig.base"}',
    "web/package.json": '{"imports": {"#store": {"default": "./src/db/store.js"}}}',
    "web/src/db/store.ts": "",
    "vite/tsconfig.json": '{"references": [{"path": "./tsconfig.app.json"}]}',
    "vite/tsconfig.app.json": '{"compilerOptions": {"baseUrl": "src", "paths": {"~db": ["store/index.ts"]}}}',
    "vite/src/store/index.ts": "",
    "packages/database/package.json": '{"name": "@acme/orm"}',
    "go.mod": "module example.com/shop\r\n",
    "crates/storage/Cargo.toml": '[package]\nname = "shop-data"',
    "composer.json": '{"autoload": {"psr-4": {"Shop\\\\": "app/"}}}',
}


def rule(forbid, paths=(), **keys):
    check = RuleCheck.parse({"kind": "import", "forbid": forbid, **keys})
    validate_rule("rules.x", paths, "", "", [check])
    return EnforcedRule(id="r", title="A rule", gate=True, paths=list(paths), checks=[check])


def found(rule, *files, repository=REPOSITORY):
    change = Change("merge", files, read_file=repository.get)
    return [(each.kind, each.path, each.line) for each in evaluate([rule], change)]


PYTHON = "backend/app/api/routes.py"
# What is forbidden, the importing file, spellings that lead there, and their harmless neighbours.
SPELLINGS = [
    (
        "os.path",
        PYTHON,
        [
            "import os.path",
            "import sys, os.path as p",
            "from os import path",
            "from os import (sep,\n path as p)",
            "from os.path import join as j",
            "from os.path import *",
            "from os import *; path.join(a)",
            "import os; os.path.join(a); os.path.exists(a)",
            "import os as system; system.path.join(a)",
            "importlib.import_module('os.path')",
            "importlib.import_module(name='.path', package='os')",
            "from importlib import import_module as load; load('os.path')",
            "__import__('os.path')",
            "def f(): import os.path",
        ],
        ["import os", "from os import pathsep", "# import os.path", "'import os.path'", "self.os.path", "os.path"],
    ),
    (
        "redis",
        PYTHON,
        ["import redis.asyncio", "import_module(f'redis.{a}')"],
        ["import redis_lock", "from . import redis", "from ..redis import a", "import_module('redis' + a)"],
    ),
    ("app.db", PYTHON, ["from .. import db", "from ..db.models import A", "from app import db"], ["from . import db"]),
    (
        "backend/app/db/**",
        PYTHON,
        ["from ..db import a", "import app.db.models", "from app import api, db"],
        ["import db", "from app import dbx", "from django.db import models"],
    ),
    ("**/db/**", PYTHON, ["from app.db import a"], ["from django.db import models"]),
    ("backend/app/redis", PYTHON, ["from app import redis"], ["import redis"]),
    ("backend/shared/secrets.py", PYTHON, ["from shared.secrets import A"], ["import secrets"]),
    (["app.db", "!app.db.types"], PYTHON, ["from app.db import types, engine"], ["from app.db import types"]),
    (
        "vitest",
        "web/src/a.tsx",
        [
            "import 'vitest'",
            "import type { A } from 'vitest'",
            'import * as a from "vitest/node"',
            "export { a } from 'vitest'",
            "export * from 'vitest'",
            "import a = require('vitest')",
            "const a = require('vitest')",
            "await import(/* Late. */ `vitest`)",
            "await import(`vitest/${a}`)",
            "type A = import('vitest').A",
        ],
        ["import 'vitest-fetch'", "import '@a/vitest'", "import './vitest'", "// import 'vitest'", "log('vitest')"],
    ),
    ("fs", "a.mjs", ["import 'node:fs'", "import 'fs/promises'"], ["import 'fs-extra'", "import 'fs.realpath'"]),
    ("node:fs", "a.cjs", ["require('fs')"], ["a.require('fs')"]),
    ("lodash/get", "a.js", ["import 'lodash/get.js'"], ["import 'lodash/getter'"]),
    ("chart", "a.js", ["import 'chart'"], ["import 'chart.js'"]),
    ("@mui/*", "a.js", ["import '@mui/material/Button'"], ["import '@muix/a'"]),
    ("*.css", "web/a.js", ["import './a.css?inline'"], ["import './css'"]),
    (
        "web/src/db",
        "web/src/ui/a.ts",
        ["import '../db'", "import '../db/store.js'", "import '@data/store'", "import '#store'", "import '@/db/a'"],
        ["import './db'", "import 'db'", "import '../dbx'", "import '@database/a'"],
    ),
    ("web/src/db/store.ts", "web/src/db/a.ts", ["import './store'", "import './store.js'"], ["import './stores'"]),
    ("vite/src/store", "vite/src/a.ts", ["import 'store'", "import '~db'"], ["import 'store/other'"]),
    ("packages/database/**", "web/a.ts", ["import '@acme/orm/a'"], ["import '@acme/orm-types'"]),
    ("axios", "web/A.vue", ["<script setup lang='ts'>import 'axios'</script>"], ["<p>import 'axios'</p>"]),
    (
        "github.com/pkg/errors",
        "a.go",
        ['import e "github.com/pkg/errors"', 'import ("fmt"; _ `github.com/pkg/errors/a`)'],
        ['import "errors"', 'var a = "github.com/pkg/errors"'],
    ),
    ("internal/db", "cmd/a.go", ['import "example.com/shop/internal/db/a"'], ['import "example.com/b/internal/db"']),
    (
        "std::fs",
        "src/a.rs",
        ["use std::{io, fs::{self, File}};", "pub use ::std::fs as f;", "fn f() { std::fs::read(a); }"],
        ["use std::{io, fmt};", "use tokio::fs;", "// use std::fs;"],
    ),
    ("serde-json", "src/a.rs", ["extern crate serde_json as a;", "use serde_json::*;"], ["use serde;"]),
    *(
        (
            forbid,
            "src/api/routes.rs",
            ["use crate::db::A;", "use super::super::{db, a};", "mod tests { use super::super::super::db; }"],
            ["use super::db;", "use self::db;", "use other::db;", "mod tests { use super::super::db; }"],
        )
        for forbid in ("crate::db", "src/db/**", "src/db.rs")
    ),
    ("crates/storage", "crates/api/src/lib.rs", ["use shop_data::A;"], ["use storage::A;"]),
    (
        "java.util.Date",
        "A.java",
        [
            "import java.util.Date;",
            "import static java.util.Date.from;",
            "import java.util.*; class A { Date a; }",
            "class A { java.util.Date a; }",
        ],
        ["import java.sql.Date;", "import java.util.*; class A { List a; }", "import java.util.DateX;"],
    ),
    ("src/main/java/shop/db", "src/main/java/shop/ui/A.java", ["import shop.db.A;"], ["import other.db.A;"]),
    ("java.io", "a.kt", ["import java.io.File as F", "import java.io.*"], ["import java.nio.A"]),
    ("UIKit", "a.swift", ["import UIKit", "import class UIKit.UIView"], ["import UIKitX"]),
    (
        "System.Data",
        "A.cs",
        ["using System.Data.Sql;", "using A = global::System.Data.B;", "class A { System.Data.B b; }"],
        ["using System;", "namespace System.Data.Mine {}"],
    ),
    ("stdio.h", "a.c", ["#include <stdio.h>"], ["// #include <stdio.h>", "#include <stdlib.h>"]),
    ("src/db", "src/ui/a.cpp", ['#include "../db/a.h"', '#include "db/a.h"'], ['#include "a/db.h"']),
    ("net/http", "a.rb", ["require 'net/http'", "autoload :A, 'net/http/a'"], ["require 'net/https'"]),
    ("lib/db.rb", "lib/a/b.rb", ["require_relative '../db'", "require 'db'"], ["require_relative 'db'"]),
    *(
        (forbid, "app/Ui/A.php", [r"<?php use Shop\{Db\A, B};", r"<?php new \Shop\Db\A();"], [r"<?php use Other\Db;"])
        for forbid in (r"Shop\Db", "app/Db")
    ),
    ("app/Db", "app/Ui/A.php", ["<?php require_once __DIR__ . '/../Db/a.php';"], ["<?php require 'Db.php';"]),
]


@pytest.mark.parametrize(("forbid", "path", "spellings", "neighbours"), SPELLINGS)
def test_an_import_is_found_however_it_is_spelt(forbid, path, spellings, neighbours):
    checked = rule(forbid)
    results = {text: found(checked, file_change(path, "", f"{text}\n")) for text in (*spellings, *neighbours)}
    assert results == {text: [("forbidden", path, 1)] if text in spellings else [] for text in results}


@pytest.mark.parametrize(
    ("forbid", "text", "count"),
    [
        ("backend/app/db", "from app.db import a", 1),
        ("app.db", "from ..db import a", 1),
        ("backend/app/redis", "import redis", 0),
        ("api", "from . import a", 0),
    ],
)
def test_before_a_tool_a_path_is_found_without_reading_the_repository(forbid, text, count):
    assert len(found(rule(forbid), file_change(PYTHON, "", text), repository={})) == count


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("from app.db import a\n", "from app.db import (\n    a,\n    b,\n)\n", []),
        ("from app.db import a\nx = 1\n", "x = 1\ndef f():\n    from ..db import a\n", []),
        ("import app.db\n", "import app.db\napp.db.connect()\n", []),
        ("import app\nx = 1\napp.db.a()\n", "import app\napp.db.b()\nx = 1\napp.db.a()\n", []),
        ("from app import api\n", "from app import api, db\n", [1]),
        ("from app.db import a\n", "from app.db import a\nfrom app.db.models import B\n", [2]),
    ],
)
def test_only_a_new_import_counts(old, new, lines):
    assert [line for _, _, line in found(rule("app.db"), file_change(PYTHON, old, new))] == lines


@pytest.mark.parametrize(
    ("forbid", "path", "text", "count"),
    [
        ("web/src/db/**", "web/src/db/a.ts", "import './store'", 0),
        ("app.db", "backend/app/db/a.py", "from app.db import b", 0),
        ("crate::db", "src/db/a.rs", "use super::b;", 0),
        ("web/src/features/*", "web/src/features/a/a.ts", "import '../b'", 1),
        ("cypress", "cypress/a.ts", "import 'cypress'", 1),
    ],
)
def test_a_forbidden_packages_own_files_may_import_each_other(forbid, path, text, count):
    assert len(found(rule(forbid), file_change(path, "", text))) == count


def test_a_moved_file_is_judged_by_where_its_imports_lead_from_there():
    def moved(old_path, path):
        return FileChange(
            path, "renamed", old_path, new_text=lambda: "import '../db'", old_text=lambda: "import '../db'"
        )

    checked = rule("web/src/db")
    assert found(checked, moved("web/src/a/a.ts", "web/src/b/a.ts")) == []
    assert found(checked, moved("old/a/a.ts", "web/src/b/a.ts")) == [("forbidden", "web/src/b/a.ts", 1)]


def test_what_cannot_be_read_is_unchecked():
    checked = rule("web/src/db")
    assert found(checked, FileChange("web/a.ts", added=[(3, "} from './src/db'")])) == [("unchecked", "web/a.ts", 1)]
    assert found(checked, FileChange("web/a.ts", added=[(3, "import 'react'")])) == []
    broken = {"web/tsconfig.json": "{"}
    assert found(checked, file_change("web/a.ts", "", "import '@a/b'"), repository=broken) == [
        ("unchecked", "web/a.ts", 1)
    ]
    assert found(checked, file_change("web/a.ts", "", "import './a'"), repository=broken) == []


def test_configs_that_extend_each_other_are_read_once():
    circle = {"tsconfig.json": '{"extends": "./a"}', "a.json": '{"extends": "./tsconfig.json"}'}
    assert found(rule("db"), file_change("a.ts", "", "import 'db'"), repository=circle) == [("forbidden", "a.ts", 1)]


@pytest.mark.parametrize(
    ("forbid", "paths", "bad", "good"),
    [
        ("requests", [], "import requests", "import httpx"),
        ("lodash", ["src"], "import get from 'lodash/get'", "import a from 'lodash-es'"),
        ("lodash", ["src"], "const a = require('lodash')", "const a = 'lodash'"),
        ("src/db", ["src/ui/**"], "import { a } from '../db'", "import { a } from './db'"),
        ("unsafe", [], 'package a\nimport "unsafe"', 'package a\nimport "fmt"'),
        ("java.util.Date", [], "import java.util.*;\nclass A { Date a; }", "import java.util.List;"),
        ("std::fs", [], "use std::fs;", "use std::io;"),
    ],
)
def test_an_example_is_read_in_the_language_that_it_is_written_in(forbid, paths, bad, good):
    rule(forbid, paths, bad=bad, good=good)
    with pytest.raises(Invalid, match=r"0\.good: the check catches this example"):
        rule(forbid, paths, good=bad)


@pytest.mark.parametrize("forbid", ["import requests", r"os\.path", "a|b", "'a'", "a, b", "../db", "**", "!a"])
def test_an_entry_that_names_nothing_is_refused(forbid):
    with pytest.raises(Invalid, match=r"^rules\.x\.checks\.0\.forbid: "):
        rule(forbid)


def test_a_check_of_files_whose_imports_are_not_read_is_refused():
    with pytest.raises(Invalid, match=r"select only \.ex files, and imports are read in c, cpp,"):
        rule("Ecto", ["lib/**/*.ex"])
