"""Words that programmers use for one another, and words that exclude each other, in English and Chinese."""

from collections.abc import Iterable
from typing import NamedTuple

from memoryhub.text.analysis import term_of

# `=` joins names for one thing, and `,` words that are only near each other. Taiwan's words are in Simplified too.
_GROUPS = """
account=账号=帐号=账户 add,append,insert,添加,新增,插入 alert=alarm=告警=报警 application,app
argument,arg,parameter,param,参数 array,list,数组,阵列,列表 attribute,attr,property,属性
auth=authentication=认证=鉴权,login=signin=登录=登陆,登入 average,avg,mean backend=后端 backup=备份 blank=empty=空白
boolean,bool branch=分支 build=构建=打包,compile=编译 button,btn,按钮 cache=缓存,快取 calculate,compute,计算
certificate=cert=证书,凭证 change,modify,update,edit,alter,修改,更新,编辑 character,char
check,verify,validate,test,检查,验证 code,代码,程式码 column,col,field,字段,栏位 command,cmd,命令,指令 comment,注释
commit=提交 config=configuration=settings=配置,设置,设定 connection,conn,连接,连线 container=容器
convert,transform,cast,parse,转换,解析 copy,clone,duplicate,复制 coupon=voucher=优惠券
crash=崩溃=闪退,fail=failure=失败,break create,make,generate,build,创建,建立,生成 cron=crontab=定时
database=db=数据库,资料库 default,默认,预设 delete=remove=删除=删掉,drop,erase,移除 dependency=deps=依赖,dep
deploy=deployment=部署=上线,publish=发布,release=发布=发版 development,dev dictionary,dict,hashmap,字典 disk=磁盘=硬盘
docs=documentation=文档,document,doc domain=域名 download=下载 duplicate=twice=重复=两遍=两次 encoding=编码
endpoint=api=接口 environment=env=环境 equal,same,identical error,exception,failure,错误,异常,报错
expire=expiry=expiration=过期=到期 export=导出 file,文件,档案 find,search,lookup,locate,查找,搜索,搜寻
fix,repair,resolve,solve,修复,解决 folder,directory,dir,目录,文件夹,资料夹 font=字体 frontend=前端
function,func,method,函数,函式 gateway=网关 get,fetch,retrieve,obtain,获取 hang=stuck=freeze=卡住=卡死
image=picture=photo=图片=照片,img,pic import=导入 indent,indentation,缩进 index=索引,idx initialize,init,初始化
install=安装,setup integer,int,整数 inventory=stock=库存 invoice=发票=开票 iterate,loop,foreach,循环,遍历 javascript=js
keep=retain=retention=保留=保存 kubernetes=k8s latest,newest,recent,last length,len,size library,lib,package
license=licence=许可证 log=日志 mail=email=邮件 maximum,max,largest,highest,biggest,greatest memory=内存,ram,记忆体
merge=合并,join,combine,concatenate,concat message,msg,消息,讯息,信息 migration=迁移 minimum,min,smallest,lowest
monitoring=监控 multiple,several,many naming=命名 network,网络,网路 null,none,nil number,num,numeric
object,obj,instance,对象,物件 oncall=值班 password=密码,passwd,pwd payment=支付=付款 permission=权限,privilege port=端口
postgres=postgresql=pg print=printer=打印=打印机 process,进程 production=prod=生产=线上 program,程序,程式
project,项目,专案 proxy=代理 queue=队列,伫列 read,load,读取,加载,载入 refund=退款 regex,regexp,正则
reply,answer,respond,回复,回答 repo=repository=仓库 request,req,请求 response,resp,响应 restart=reboot=重启 restore=恢复
retry=重试 rollback=revert=回滚=回退,undo,撤销 row,record run,execute,invoke,运行,执行
save,store,persist,write,保存,储存,写入 server=服务器,伺服器 show,display,print,显示,打印
slow=sluggish=很慢=太慢,latency,performance,性能,效能 sms=短信 software,软件,软体 sort,order,排序
split,separate,divide,拆分 staging=预发 start,begin,launch,启动 stop,terminate,kill,halt,停止
string,str,text,字符串,字串 sum,total template=模板=模版 temporary,temp,tmp,临时 test=测试=单测 thread,线程,执行绪
timeout=超时,逾时 timezone=时区 typescript=ts unique,distinct,去重 upgrade=升级,bump upload=上传 variable,var,变量,变数
version,版本
"""

# Choices of which a project makes one and, after the colon, what they are chosen for.
_RIVALS = """
before,after: black,ruff,prettier,biome:format,formatter,code camelcase=驼峰,snake_case=下划线,pascalcase:
english=英文=英语,chinese=中文,japanese=日文:write,写 hourly=每小时,daily=nightly=每天,weekly=每周,monthly=每月:
integer=int=整数,float=浮点数=浮点,decimal: jest,vitest,mocha,pytest,unittest:test,run,write light=浅色,dark=深色:
main,master:branch monday=周一,tuesday=周二,wednesday=周三,thursday=周四,friday=周五,saturday=周六,sunday=周日:
npm,pnpm,yarn,bun:run,install,package,dependency,manager,manage,包,管,理,器,装
pip,uv,poetry,conda,pipenv:install,package,dependency,manager,manage,python,包,管,理,器,装
postgres=postgresql=pg,mysql,sqlite,mongodb:database react,vue,svelte: relative=相对,absolute=绝对:
required=mandatory=必填,optional=可选: single=单,double=双: squash=压缩,rebase=变基:merge,commit
tab=制表符,space=空格:indent,缩进 true,false:
"""


class Rival(NamedTuple):
    name: str
    all: frozenset[str]  # the name of each choice, its own too
    purpose: frozenset[str]


def _table(groups: Iterable[str]) -> dict[str, frozenset[str]]:
    table: dict[str, frozenset[str]] = {}
    for group in groups:
        terms = frozenset(map(term_of, group.replace("=", ",").split(",")))
        table |= {term: table.get(term, frozenset()) | terms - {term} for term in terms}
    return table


# For each term, the others. What is handed to an agent unasked goes by the first; a search can afford the second.
SYNONYMS = _table(names for names in _GROUPS.replace(",", " ").split() if "=" in names)
NEAR_SYNONYMS = _table(_GROUPS.split())


def usual_name(term: str) -> str:
    return min(SYNONYMS.get(term, frozenset()) | {term})


def _rivals(group: str) -> dict[str, Rival]:
    choices, purpose = (part.split(",") for part in group.split(":"))
    names = [[term_of(name) if name.isalpha() else name for name in choice.split("=")] for choice in choices]
    about = frozenset(each[0] for each in names), frozenset(usual_name(term_of(word)) for word in purpose if word)
    return {name: Rival(each[0], *about) for each in names for name in each}


RIVALS = {name: rival for group in _RIVALS.split() for name, rival in _rivals(group).items()}
