import random

import pytest

from memoryhub.text.likeness import Relation, compare, covers
from memoryhub.text.sentences import split_sentences

PAIRS = {
    Relation.SAME: """
Always run `pytest -x -q` before committing. | Always run `pytest -q -x` before committing.
Always use pnpm in this repo. | From now on, please use pnpm
Always use pnpm to install packages. | From now on use pnpm, not npm.
Install dependencies with pnpm. | The package manager is pnpm.
Don’t use Redis for sessions. | Using Redis for sessions is forbidden.
Run the tests before committing. | Before you commit, always run the tests.
Don't forget to update the changelog. | Always update the changelog.
Never commit secrets. | Secrets must not be committed.
Remove temporary folders after a build. | Delete temp directories after each build.
Number each step so that it can be cited. | Number every step.
Never commit without running the tests. | Always run the tests before committing.
Do not add emoji to comments. | No emojis in comments.
Run lint and tests. | Run tests and lint.
Keep subjects under 60 characters. | Keep subjects at most 60 characters.
以后金额一律用整数分。 | 記住：金額都用整數分
提交前必须运行测试。 | 每次提交之前都要先执行测试
请勿直接修改生产数据库。 | 严禁直接修改线上数据库
安装依赖一律用 pnpm。 | 以后用 pnpm，不要用 npm。
注释用英文写。 | Write comments in English.
""",
    Relation.OPPOSITE: """
Always use npm to install packages. | From now on use pnpm, not npm.
From now on use pnpm, not npm. | Go back to npm.
Use pnpm instead of npm. | Use npm rather than pnpm.
Use pnpm, not npm. | Use npm, not pnpm.
Prefer lists over arrays. | Prefer arrays over lists.
Always use npm to install packages. | We switched from npm to pnpm.
永远用 npm 装包 | 把 npm 换成 pnpm
合并前总是要 squash 提交。 | 千万不要 squash 提交。
Install packages with npm. | Stop using npm.
Always squash commits before merging. | Never squash commits.
Always squash commits. | Never squash commits when merging.
Always squash commits before merging a PR. | Never squash commits when merging a PR; keep the history.
Always squash merge feature branches into main. | Never squash merge feature branches into main.
Use Redis for sessions. | Don’t use Redis for sessions.
Use Redis for sessions. | You cannot use Redis for sessions.
Use Redis for sessions. | It is forbidden to use Redis for sessions.
Use Redis for sessions. | Using Redis is forbidden for sessions.
Use Redis for sessions. | We no longer use Redis for sessions.
Mock the network in tests. | In tests, never mock the network.
The cache is enabled in tests. | The cache is disabled in tests.
The API is public. | The API is not public.
Deploy without a review. | Never deploy without a review.
Use emoji in commit messages. | No emoji in commit messages.
使用 Redis 存会话。 | 请勿使用 Redis 存会话。
使用 Redis 存会话。 | 严禁使用Redis存会话
总是用 npm 安装依赖。 | 以后用 pnpm，不要用 npm。
以后用pnpm不要用npm | 还是改回 npm 吧
合并前一律压缩提交。 | 合并时不要压缩提交。
合并 PR 时总是 squash。 | 以后合并 PR 别 squash。
可以直接推送到 main。 | 不許直接推送到 main。
""",
    Relation.CHANGED: """
Always use `===` for comparisons. | Always use `==` for comparisons.
Delete branches with git branch -d. | Delete branches with git branch -D.
Pin react to ^18.2.0. | Pin react to ~18.2.0.
Uploads go to ./data. | Uploads go to ../data.
The budget is $500. | The budget is €500.
以后都先跑测试再提交。 | 以后都先提交再跑测试。
The package manager is npm. | The package manager is pnpm.
Always use npm to install packages. | Use yarn.
The database listens on port 5432. | The database now listens on port 5433.
Port 5432 | Port 5433
Keep commit subjects under 60 characters. | Keep commit subjects under 72 characters.
Keep the pool < 20 connections. | Keep the pool > 20 connections.
Set retries to 1. | Set retries to -1.
The timeout is 30s. | The timeout is 60s.
Deploys need two approvals. | Deploys need three approvals.
Use Redis for sessions. | Use Memcached for sessions.
The release owner is Alice. | The release owner is Bob.
Indent with tabs. | Use 4 spaces for indentation.
Write comments in English. | Write comments in Chinese.
Logs go to /var/log/shop. | Logs go to /srv/logs.
Run lint before tests. | Run tests before lint.
Merge main into staging. | Merge staging into main.
The CI provider is GitHub Actions. | The CI provider is Buildkite.
负责人是小王。 | 负责人是老陈。
包管理器是 npm。 | 包管理器是 pnpm。
数据库端口是 5432。 | 数据库端口改为 5433。
注释用英文。 | 注释一律用中文。
会话用 Redis 存。 | 会话用 Memcached 存。
""",
    Relation.UNRELATED: """
Never run git branch -d. | Never run git branch -D.
Tests must pass for all modules. | Tests must pass for some modules.
Use pnpm. | Use TypeScript.
注释一律用英文，不要用中文。 | 以后都用中文回答我。
日志和报错都用英文，不要用中文。 | 用中文与用户对话。
The API is public. | The API is versioned.
Verify a fix before pushing. | After a merge, remove the branch.
Use Redis for sessions. | Use Redis for caching.
Use Redis for sessions, not Postgres. | Use Postgres for orders.
Use pnpm, not npm. | npm is slow.
Use Redis for sessions. | Never use Redis for queues.
Never use npm. | Never use yarn.
Never use npm. | Always use pnpm.
Use pnpm, not npm. | Publish the package to npm.
Use npm in the backend. | Use pnpm, not npm, in the frontend.
Use tabs in Go files. | Use spaces in Python files.
Use dataclasses in Python code. | Use docstrings in Python code.
Run the tests before committing. | Run the linter before committing.
Never commit secrets. | Scan commits for secrets.
Always write tests. | Never write tests that reach the network.
Never push to main. | Never force-push to a shared branch.
Never edit files in vendor/ by hand. | Never edit files in vendor/ or dist/ by hand.
Never run database migrations by hand. | Never run database migrations by hand in production.
The staging database is on port 5432. | The production database is on port 5433.
Run the tests before committing. | Commit after running the tests.
Postgres listens on 5432. | MySQL listens on 3306.
Commit messages are in English. | Commit messages stay under 72 characters.
每次提交之前都要先运行 lint 检查 | 每次提交之前都要先运行 lint 和 mypy 检查
提交前运行测试。 | 提交前更新文档。
前端用 pnpm。 | 后端用 npm。
测试库端口是 5432。 | 生产库端口是 5433。
日志级别用 info。 | 日志不要写密码。
不同环境用不同的配置。 | 配置放在仓库里。
""",
}
CASES = [(*line.split(" | "), relation) for relation, lines in PAIRS.items() for line in lines.strip().split("\n")]


@pytest.mark.parametrize(("first", "second", "relation"), CASES)
def test_it_compares_two_statements_either_way_round(first, second, relation):
    assert (compare(first, second), compare(second, first)) == (relation, relation)


def test_a_restatement_that_adds_something_is_not_covered():
    short, long = "Pin the image.", "Pin the image, because latest broke the build."
    assert (covers(long, short), covers(short, long)) == (True, False)


def test_any_text_is_the_same_as_itself_and_order_never_matters():
    chance = random.Random(1)
    words = [word for first, second, _ in CASES for word in f"{first} {second}".split()] + ["", ",", "not", "`"] * 20
    for _ in range(1500):
        pool = chance.sample(words, 6)
        first, second = (" ".join(chance.choices(pool, k=chance.randrange(7))) for _ in range(2))
        assert compare(first, first) is Relation.SAME
        assert compare(first, second) is compare(second, first), (first, second)


def test_it_splits_sentences_but_not_names_or_quotations():
    text = 'Edit a.py, e.g. its top. Say "Stop. Now." twice!\n先测试。再提交'
    assert split_sentences(text) == ["Edit a.py, e.g. its top.", 'Say "Stop. Now." twice!', "先测试。", "再提交"]
