"""The word lists behind the analyser, and those that say how little a word tells of a text's subject."""

from functools import cache
from importlib.resources import files

_STOP_WORDS = """
a about also am an and are as at be because been being but by can can't could did do does doing for from had has have
having he her hers herself him himself his how i if in into is it its itself just me my myself of on or our ours
ourselves shall she should so some such than that the their theirs them themselves then there these they this those to
too us very was we were what when where which who whom whose why will with won't would you your yours yourself
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

STOP_CHARACTERS = frozenset("的了是在和与或及吗呢吧啊呀么什怎哪这那我你您他她它们个些把被就都也还又很请谁之其为有")

# Words that frame a request without naming its subject.
_FILLER = """
able actually after again ago ahead all almost already alright always another any anybody anyone anything anyway
around ask asked asking asks away awesome before behind both bye cheers continue cool currently definitely describe
don down each either else enough etc even ever every everything exactly explain fine get gets getting give given gives
go goes going good got great happen happened happening happens hello help here hey hi hmm idea kind know knows let like
little look looked looking looks lot many may maybe mean means might more most much must need needed needs never nice
no nope not nothing now off often ok okay once one only other out over perfect perhaps please pls possible pretty
proceed quite rather really recall remember remind right said same say says see seem seems since someone something
sometimes somewhere sorry sound sounds still stuff suppose sure talk tell thank thanks thing things think though
through thx told tried try trying under until up upon usually want wanted wants way ways well went whether while
within without wonder wondering yeah yep yes yet
一下 一个 一些 一件 一份 一共 一句 一定 一张 一本 一条 一样 一次 一段 一点 一直 一种 一篇 一般 一起 一道 一部 一首
上次 上面 下面 不了 不会 不到 不太 不好 不是 不用 不能 不行 不要 不过 不错 东西 为了 为什么 为何 为啥 之前 之后 之间
也许 了解 事情 什么 什么样 介绍 他们 以前 以及 以后 但是 作为 你们 你好 关于 其中 其他 其实 具体 再见 几个 几号 几天
几次 几点 出来 分别 刚刚 刚才 别的 到底 办法 区别 原来 只是 只有 只能 可以 可是 可能 各位 告诉 咱们 哪个 哪些 哪儿
哪天 哪种 哪里 回事 因为 多久 多大 多少 多谢 多长 大家 大概 好像 好的 如何 如果 对于 对吗 就是 属于 已经 帮忙 帮我
应该 开始 当前 很多 怎么 怎么办 怎么样 怎样 总是 您好 情况 想要 意思 感觉 感谢 我们 我想 或者 所以 所有 才能 收到
早上好 时候 明白 是不是 是否 晚安 有些 有什么 有关 有没有 有点 来着 样子 每个 每次 比如 比较 没事 没有 注意 然后 特别
现在 由于 目前 直接 相关 看一下 看下 看看 真的 知道 突然 继续 老是 而且 能不能 能否 能够 自己 虽然 要不要 要是 觉得
解释 记得 讲讲 说说 请问 谢谢 起来 辛苦 还是 还有 还能 还要 这个 这么 这些 这是 这样 这次 这段 这种 这里 进行 通过
那个 那么 那些 那样 那里 里面 需要 非常 顺便 麻烦 太棒了 太棒 太好了 很棒 很好 完美
"""
FILLER = frozenset(_FILLER.split())
FILLER_CHARACTERS = frozenset(
    "的了是在和与或及吗呢吧啊呀么什怎哪这那我你您他她它们个些把被就都也还又很请谁之其为有"
    "要会能该想给帮让到对从向于以而但没不别再才只太最更得地着过来去上下里中后前时一几多啥咋嘛哦嗯好做说看用可将已等所"
)

# Words that turn up whatever the subject is. They count, but one of them alone proves little.
COMMON_WORDS = """
add afternoon allow answer app application apply array available avoid back bad base begin best better between big
break bring bug call case cause change character check choose class clean clear close code column come common complete
contain convert correct count create current data date day decide default delete detail difference different directory
done easy edit element empty end error evening example exist fail failure fast feature few field file fill final find
finish first five fix folder follow form format four free friday full function general handle hard high hold home hour
implement important improve include info information input inside instead issue item java javascript keep large last
late later latest leave less level life line list live load local long loop low main make manual manually match method
minute miss monday month morning move multiple name near new next night normal note number object old open option
order output own page parse part pass people per pick place plan play point prefer problem process program project
proper properly put python question quick quickly read ready real reason recent recommend record remove replace
request result return review row rule run saturday save script second select send service set several short show side
simple single site size small solve sort source specify start state stay step stop store string suggest sunday support
system table take task team ten test text three thursday time tip today tomorrow tonight tool top true tuesday turn
two type understand update url use user value variable version wait web wednesday week weekend word work world write
wrong year yesterday
一天 三个 上午 下午 不同 不够 世界 两个 中午 中国 中文 主要 之类 今天 今年 代码 任务 优化 位置 使用 例子 保存
信息 修复 修改 做法 公司 内容 写法 决定 准备 出现 出错 函数 分析 分钟 列表 创建 删除 功能 包括 原因 原理 参数 反馈
发现 发生 变成 变量 名字 名称 周一 周三 周二 周五 周六 周四 周日 周末 命令 国家 地方 增加 处理 多个 失败 字段 字符
字符串 存在 安排 完成 定义 实现 对象 小时 工作 工具 建议 开发 当时 影响 必须 情形 成为 成功 手动 打开 执行 找到 报错
排序 排查 推荐 提供 提示 操作 支持 效果 数字 数据 数组 数量 文件 文字 方式 方案 方法 无法 早上 时间 明天 星期 昨天
显示 晚上 更新 最后 最多 最大 最好 最新 最近 有效 服务 本地 查看 格式 检查 正常 正确 步骤 每天 没法 流程 测试 添加
版本 环境 生成 生效 生活 用户 目录 相同 程序 第一 简单 类型 系统 结束 结果 自动 英文 要求 规则 规定 解决 计划 计算
记录 设置 说明 请求 调整 调用 超过 转换 输入 输出 过程 运行 返回 选择 部分 重新 重要 错误 问题 页面 项目 默认
全部 应用 立即
"""

# Verbs that give an order and name no subject.
ORDER_WORDS = "add change check fix make remove run show start stop update use write 修复 修改 执行 检查 添加 运行"

# Forms that a suffix stemmer cannot bring back to their base. Those that are words of their own ("left") stay out.
_IRREGULAR = """
analysis:analyses become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
child:children,childrens choose:chose,chosen come:came dig:dug draw:drew,drawn drink:drank drive:drove,driven
eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung
hear:heard hide:hid,hidden hold:held index:indices keep:kept know:knew,known lead:led learn:learnt lose:lost make:made
man:men matrix:matrices mean:meant meet:met mouse:mice override:overrode,overridden overwrite:overwrote,overwritten
pay:paid person:people rebuild:rebuilt rewrite:rewrote,rewritten ride:rode,ridden run:ran say:said see:saw,seen
seek:sought sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent
stand:stood steal:stole,stolen stick:stuck swim:swam take:took,taken teach:taught tell:told think:thought
throw:threw,thrown tooth:teeth understand:understood vertex:vertices wake:woke,woken wear:wore,worn win:won woman:women
write:wrote,written
"""
IRREGULAR_FORMS = {
    form: base for base, forms in (entry.split(":") for entry in _IRREGULAR.split()) for form in forms.split(",")
}


@cache
def simplified_characters() -> dict[int, str]:
    """A `str.translate` table from OpenCC's data. It goes by character, so a text and any part of it fold alike."""
    simplified = _opencc_table("TSCharacters") | {"著": "着", "妳": "你"}
    return {ord(old): simplified.get(new, new) for old, new in simplified.items()}


def _opencc_table(name: str) -> dict[str, str]:
    lines = (files("opencc") / "dictionary" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return {old: new for old, new, *_others in map(str.split, lines)}
