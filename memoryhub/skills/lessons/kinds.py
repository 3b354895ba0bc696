"""The kinds of task by which rules are grouped. Each is one skill."""

import re
from dataclasses import dataclass

from memoryhub.text.analysis import UNSPACED, fold


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


@dataclass(frozen=True)
class Wording:
    """Written into the skill, so it follows the language of the rules and not that of the dashboard."""

    title: str
    description: str  # hosts choose a skill by this alone, so it says when to load it


@dataclass(frozen=True)
class Kind:
    name: str
    english: Wording
    chinese: Wording
    pattern: re.Pattern[str]


GENERAL = Kind(
    "project-conventions",
    Wording("Project conventions", "How things are done in this project. Use before writing or changing any code."),
    Wording("项目约定", "本项目的通用约定。编写或修改任何代码之前使用。"),
    _any_of(),
)

# The first that matches wins, so the narrow ones lead.
KINDS = (
    Kind(
        "protected-files",
        Wording(
            "Files to leave alone", "Files that must not be changed by hand. Use before editing or deleting files."
        ),
        Wording("不要改动的文件", "不能手动改动的文件和目录。编辑或删除文件之前使用。"),
        _any_of(
            r"\b(?:never|don't|do not|not|nobody)(?: \w+)? (?:hand-)?(?:edit|touch|modif[yi])|\boff[- ]limits\b",
            r"\bleave\b.{1,60}\balone\b|\b(?:vendored|read-only)\b|"
            r"(?:不要|别|禁止|不能|不许|不准|严禁)(?:去|手动|直接|手)*(?:动|碰|修改|编辑|改动)|手改",
        ),
    ),
    Kind(
        "commit-conventions",
        Wording("Commits and pull requests", "The team's git rules. Use before committing, branching or opening a PR."),
        Wording("提交与合并", "团队的 git 规范。提交、建分支或发起合并请求之前使用。"),
        _any_of(
            r"(?<![a-z])(?:commit\w*|branch\w*|prs?|pull requests?|merg\w+|rebas\w+|push\w*|git|squash\w*)(?![a-z])",
            r"提交|分支|合并|推送",
        ),
    ),
    Kind(
        "testing-conventions",
        Wording("Tests", "How tests are written and run here. Use before running, adding or changing tests."),
        Wording("测试", "本项目编写和运行测试的方式。运行、新增或修改测试之前使用。"),
        _any_of(
            r"(?<![a-z])(?:(?:py|unit|vi)?test(?:s|ing)?|jest|mock\w*|fixtures?|coverage|e2e)(?![a-z])|测试|单测|用例|"
            r"覆盖率"
        ),
    ),
    Kind(
        "release-conventions",
        Wording(
            "Releases", "How changes are recorded and shipped. Use when finishing a change, releasing or deploying."
        ),
        Wording("发布", "变更记录与发布的规则。完成改动、发版或部署时使用。"),
        _any_of(r"releas|deploy|changelog|\brollback|\bsemver|\bproduction\b|发版|发布|上线|部署|回滚|版本号"),
    ),
    Kind(
        "dependency-conventions",
        Wording("Dependencies", "Which package tools to use. Use before installing or upgrading anything."),
        Wording("依赖", "包管理工具与依赖的规则。安装或升级依赖之前使用。"),
        _any_of(
            r"(?<![a-z])(?:dependenc\w+|lock ?files?|p?npm|yarn|pip|uv|poetry|maven|gradle)(?![a-z])|依赖|套件|包管理"
        ),
    ),
    Kind(
        "database-conventions",
        Wording("Database", "Rules for schemas, queries and migrations. Use before any database work."),
        Wording("数据库", "表结构、查询与迁移的规则。处理数据库之前使用。"),
        _any_of(
            r"database|migration|sql|\b(?:schemas?|quer(?:y|ies)|orm|\w+ keys?)\b|数据库|资料库|表结构|主键|外键|索引|"
            r"查库|建表|迁移"
        ),
    ),
    Kind(
        "api-conventions",
        Wording("APIs", "Rules for endpoints and outside calls. Use before adding or changing an API."),
        Wording("接口", "接口与对外调用的规则。新增或修改接口之前使用。"),
        _any_of(r"(?<![a-z])(?:endpoints?|routes?|https?|grpc|graphql|openapi)(?![a-z])|接口|路由|错误码"),
    ),
    Kind(
        "reply-preferences",
        Wording(
            "Replies", "The language and manner of replies that the user wants. Use at the start of every conversation."
        ),
        Wording("回答方式", "用户希望的回答语言和方式。每次对话开始时使用。"),
        _any_of(
            r"\b(?:answers?|repl(?:y|ies)|respond|explanations?|(?:ask|tell) me|apologi\w+)\b|回答|回复|回覆|称呼|"
            r"先问我"
        ),
    ),
    Kind(
        "code-style",
        Wording("Code style", "Naming, formatting and documentation rules. Use before writing or reviewing code."),
        Wording("代码风格", "命名、格式与文档的规则。编写或评审代码之前使用。"),
        _any_of(
            r"style|format|indent|lint|docstring|case\b|\b(?:nam(?:e[sd]?|ing)|comments?|tabs|quotes|columns|imports?|"
            r"exports?|components?|type hints?|functions?)\b|风格|格式|缩进|命名|注释|注解|驼峰|样式|组件|元件|函数|"
            r"函式"
        ),
    ),
)


def kind_of(rule: str) -> Kind:
    text = fold(rule)
    return next((kind for kind in KINDS if kind.pattern.search(text)), GENERAL)


def wording_for(skill: str, rule: str) -> Wording:
    """For a new skill that nobody has described, in the language of its first rule."""
    is_chinese = re.search(f"[{UNSPACED}]", rule)
    if kind := next((kind for kind in (*KINDS, GENERAL) if kind.name == re.sub(r"-\d+$", "", skill)), None):
        return kind.chinese if is_chinese else kind.english
    topic = skill.replace("-", " ")
    if is_chinese:
        return Wording(topic.capitalize(), f"关于 {topic} 的约定。处理相关任务之前使用。")
    return Wording(topic.capitalize(), f"Rules about {topic}. Use before any work that involves it.")
