"""How a lasting rule sounds in English, and what only sounds like one."""

from memoryhub.skills.learning.cues.language import Cues, any_of

_CLAUSE = r"(?:^|[,;:(—–] ?| - |\b(?:and|but|so|please|just) )"
_PLACE = (
    r"(?:repo(?:sitory)?|monorepo|project|code ?base|team|org|company|shop|workspace|stack|house|system|service|app)"
)
_NORM = r"(?:rules?|conventions?|polic(?:y|ies)|standards?|practices?|guidelines?|habits?|preferences?|norms?|style)"
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_WORK = (
    r"(?:add|fix|make|change|update|rename|move|remove|delete|create|write|rewrite|redo|port|open|start|split|put|"
    r"implement|refactor|convert|switch|swap|replace|apply|do|go|try|run|build|set|bump|revert|undo|finish|commit|"
    r"draft|give|show|generate|wire|clean|drop|migrate|adjust|correct|schedule|take|get|cut|extract|prepare|amend|"
    r"display|select|find|list|filter|tidy|break|reformat|restyle|reword|regenerate|rebase|load|patch)"
)
_HABIT = (
    r"(?:use|prefer|favou?r|avoid|keep|stick|write|name|prefix|put|place|store|wrap|run|format|follow|include|sign|"
    r"answer|reply|respond|ask|tell|check|log|return|pin|indent|limit|cap|treat|leave|stay|default|document|sort|"
    r"squash|rebase|test|validate|spell|call|give|show|explain|mention|link|update|add|bump|tag|open|make sure|"
    r"be(?= (?:brief|concise|terse|explicit|direct)))"
)
_CUSTOM = (
    r"(?:go(?:es)? (?:in|into|under|through|to|via|on|at|out|behind|next|after|before)|lives?|belongs?|sits?|stays?|"
    r"uses?|follows?|needs?|requires?|gets?|looks? like|starts? with|ends? (?:in|with)|"
    r"comes? (?:from|with|first|out of)|talks?|"
    r"happens? (?:on|from|through|via|in)|runs? (?:on|in|against|through|via|with|under)|carr(?:y|ies)|takes?|"
    r"returns?|ships?|targets?|includes?|lands?|means?|speaks?|owns?|holds?|handles?|branch(?:es)? (?:off|from)|"
    r"ha(?:s|ve)|must|should|shall|"
    r"(?:is|are) (?:always |all |only |never )?(?:\w+ed|kept|written|done|built|cut|run|read|sent|made|held|in))"
)
_THIS = r"(?:this|that|these|those|it|them)"
_RULE = r"(?:rule|lesson|convention|instruction|preference)s?"
_NOT_GENERIC = (
    r"(?:the|this|that|these|those|it|its|let's|yeah|wow|how|i|my|you|your|he|she|they|there|some\w*|a|an|now|\d+)"
)

# Rules are about how the work is done; reports of faults are about what the product does.
_CRAFT = any_of(
    r"\b(?:commits?|branch(?:es)?|prs?|pull requests|merged?|reviews?|tests|migrations?|deploys|releases|dependenc\w+|"
    r"packages|config\w*|secrets|env(?:ironment)? var\w*|logs|logging|comments|docstrings|docs|names|naming|imports|"
    r"exports|types|functions|classes|components|modules|endpoints|queries|errors|exceptions|strings|constants|enums|"
    r"timestamps|dates|ids|styles?|styling|formatter|linter|tabs|spaces|quotes|schemas?|scripts|services|tickets?|"
    r"changelog|fixtures|handlers|helpers|code|ci|prod)\b|\w\.(?:toml|ya?ml|json|md|css|example)\b|\w/(?: |$)"
)
_PRODUCT = any_of(
    r"\b(?:(?:users?|customers?|i) (?:are|get|see|can't|cannot|report|click|press|double)\w*|(?:when|after) the user|"
    r"on the \w+ (?:page|screen)|safari|firefox|chrome|android|iphone|too (?:much|many|slow|long)|all the|duplicated|"
    r"misaligned|blurry|cut off|(?:seconds|minutes|forever|ages) to|(?:is|are) \w+ now|still|any ?more|currently|"
    r"lately|recently|locally but|full of|our (?:\w+ )?(?:customers?|clients?|users?|competitors?))\b",
    r"^(?:\w+ )?(?:users?|customers?|admins?|visitors?|guests?) (?:must|should|can|may|need|ha(?:ve|s) to)\b",
)

_LASTING = any_of(
    r"\bfrom (?:now|here|today|this point) (?:on|forward)|\bfrom (?:now|today)\b|\bhenceforth\b",
    # Beside a wish or a plan, these speak of the product's future.
    r"^(?!.*\b(?:(?:i|we)(?:'d| would) like|(?:want|need) to|we (?:can|will)|so (?:that )?we)\b).*"
    r"\b(?:(?:going|moving) forwards?|in (?:the )?future|next time)\b",
    r"\b(?:later|future|all|every) (?:sessions?|conversations?|chats?)\b|\bever again\b|\b(?:all|any) future\b",
    r"\bas a (?:general )?(?:rule|policy|convention)\b|\bmake (?:it|that|this) a (?:habit|rule)\b|\bno exceptions\b",
)
_OUTRIGHT = any_of(
    _LASTING.pattern,
    rf"{_CLAUSE}(?:always|never(?: ever)?|only ever)[ ,]"
    r"(?!to\b|mind|seen|heard|had|been|thought|knew|got|saw|the\b|an? |\w+ed\b(?<!eed)(?<!mbed)|\w+[^s]s\b)",
    r"\b(?:we|you) (?:will |'ll )?(?:always|never|only ever)\b"
    r"(?! (?:\w+[^e]ed|got|had|saw|did|said|know|get|have|need)\b)",
    r"\b(?:must|should|shall|ha(?:ve|s) to) (?:always|never)\b|\bmust(?: not|n't)\b|\bunder no circumstances\b",
    rf"(?:^|[,;:] ?|\b(?:but|please|(?:en)?sure you) )(?:don't|do not) "
    rf"(?!proceed|stop|{_WORK} (?:the|an?)\b|\w+ {_THIS}\b)\w+",
    r"\b(?:is|are)(?: strictly)?(?: banned| forbidden| off[- ]limits| mandatory|(?: not|n't) (?:allowed|permitted))",
    r"\b(?:whenever|every ?time|each time|any ?time) (?:you|we|i (?:ask|say))\b",
    r"^(?!(?:this|that|it) \w+s\b).*\b(?:before|after) (?:every|each|any) \w(?![^,]*, (?:i|we|it|the) )",
    r"\bwithout (?:asking|checking with|telling) (?:me|first)\b",
    rf"\b(?:our|my|team|house|project|repo) {_NORM}(?: \w+){{0,3}}(?::|,| is\b| are\b)|^{_NORM}:",
    rf"{_CLAUSE}(?:remember(?: that\b|[:,]| we\b)|(?:keep|bear) in mind)",
    rf"{_CLAUSE}(?:answer|reply|respond|(?:talk|speak) to me)(?: to| me)* (?:only )?in \w+(?:ish|ese|an|ch)\b",
    r"\bi(?:'ve| have)? (?:already )?(?:told you|said (?:earlier|before))\b.{15}",
    r"\bi(?:'d)? (?:\w+ly |always |much )?prefer\b",
    r"\bi (?:don't|do not|never) want (?!to\b|the\b|th[ia]|it\b|an? )",
)
_CUSTOMARY = any_of(
    r"\bwe(?:'ve| have)? (?:agreed|decided|standardi[sz]ed|stopped|switched (?:over )?to)",
    rf"\b(?:by|per|that's|it's) (?:our |the |a )?{_NORM}\b|\bunless (?:i|told|asked)\b|^default to\b",
    rf"^(?:by default|in general|generally)[, ]+(?:please )?(?:{_HABIT}|we)\b",
    r"^(?:for|in|on) (?:any|every|all|each|new)\b[^,]{1,50},",
    rf"^(?:when|before|after|if) (?:you (?!'re done|are done|finish|get a)|\w+ing\b|i (?:say|ask))"
    rf"(?:(?!\b{_THIS}\b)[^,]){{1,60}}, ?(?:please )?(?:{_HABIT}|i mean)\b",
    r"(?<!when )(?<!if )(?<!how )(?<!what )"
    r"\bwe(?: all| only| don't| do not| no longer| generally| usually)? (?:use|write|keep|follow|prefer|"
    r"name|put|run|deploy|store|log|squash|rebase|merge|pin|tag|ship|release|format|indent|test|avoid|"
    r"allow|commit|support|target|require|stick|treat|call|version|document|mock|manage|handle|wrap|"
    r"branch|review|track|prefix|accept|build|lint|sign|do(?! not| have| need))\b",
    rf"\b(?:this|our|the) {_PLACE} (?:only )?(?:uses|follows|is (?:on|all)|requires|prefers|runs on|"
    rf"sticks)",
    rf"^(?:no, |please )*(?:use|prefer) (?!the\b|{_THIS}\b)[^,;]+(?:, not| instead of| rather than| over) ",
    r"^(?:please )?remember to\b(?! \w+ (?:the|this|it)\b)|^(?:stop|quit) \w+ing (?!the\b|th[ia]\w\b|it\b)",
)

ENGLISH = Cues(
    lasting=_LASTING,
    outright=_OUTRIGHT,
    customary=_CUSTOMARY,
    craft=_CRAFT,
    condition=any_of(r"\b(?:if|when|before|after|unless)\b|^(?:in|for|on)\b"),
    signs=(
        (5, _OUTRIGHT),
        (2, _LASTING),
        (3, _CUSTOMARY),
        (
            2,
            any_of(
                rf"\b(?:this|our|my|the whole) {_PLACE}\b|\ball (?:of )?(?:my|our) \w+|\baround here\b|\bover here\b",
                r"\b(?:we\b[^,;]{1,40}|\w+[^s]s|is \w+|are \w+) here\b|^here,? we\b|\b(?:repo|project|team)-wide\b",
            ),
        ),
        (
            2,
            any_of(
                rf"{_CLAUSE}(?:every|all|any|each|new|no|anything|everything|nothing|"
                rf"only)\b(?! (?:good|done|right|idea|"
                r"worries|problem|need|luck|rush|thanks|of (?:a sudden|the))|,)",
                r"\b(?:everywhere|anywhere|across the board|throughout|in all \w+|for (?:all|every|any) \w+)\b",
            ),
        ),
        (
            2,
            any_of(
                rf"(?:^|[;:] ?)(?!{_NOT_GENERIC}\b|we\b|"
                rf"{_WORK} (?:the|a|an|it|this|that)\b)(?:[^ ,]+ ){{1,6}}?{_CUSTOM}\b"
            ),
        ),
        (
            2,
            any_of(
                rf"{_CLAUSE}(?:{_HABIT} |(?:don't|do not|stop|quit|no more) \w+ )(?!(?:the|th[ia]\w|it|an?|me|my)\b)"
            ),
        ),
        (1, any_of(r"^(?:prefer|favou?r|avoid|stick (?:to|with))\b|^(?:don't|do not|stop) \w+ (?:\w+ )?\w+[^s]s\b")),
        (
            1,
            any_of(r"^(?:[\w-]+ ){0,3}(?!this|its)[\w-]+[^s ]s (?:are|go|live|belong|stay|use|get|need|must|should)\b"),
        ),
        (1, any_of(r"\b(?:must|mustn't|ha(?:s|ve) to|required|expected to|supposed to|always|belongs?|lives? in)\b")),
        (
            1,
            any_of(
                r"(?:[,;] ?| and | but )(?:not|never|no)\b|\brather than\b|\binstead of\b|\bonly\b|\bnothing else\b",
                r"\b(?:under|at most|at least|no (?:more|longer) than|max(?:imum)?|up to) \d|\bby hand\b|\bdirectly\b",
            ),
        ),
        (2, any_of(r"\b(?:snake|camel|pascal|kebab|lower|upper|sentence|title)[ _-]?case\b")),
        (2, any_of(r"\b(?:is|are) our \w+|^our \w+")),
        (1, _CRAFT),
        (-3, _PRODUCT),
        (-2, any_of(rf"^(?:the|this|that|these|those|it|it's|my) (?!{_PLACE}|{_NORM}|way|only|default|is an? |team)")),
        (-2, any_of(rf"^(?:please |now |then )?{_WORK} (?:the|this|that|these|those|it|an?|all|every|me)\b")),
        (
            -2,
            any_of(r"^[^,;]*\b(?:in|to|from|on|for) (?:this|that) (?:file|function|method|class|page|test|one|line)\b"),
        ),
        (
            -3,
            any_of(
                r"^(?:(?!\b(?:because|otherwise|or|since|so|if|when|that)\b)[^,;])*\b(?:fail(?:s|ed|ing)|crash\w*|"
                r"freez\w+|hang(?:s|ing)|broken?|breaks|wrongly|incorrectly|flak[ye]\w*|tim(?:es|ing|ed) out|"
                r"(?:is|are) (?:down|slow|red|missing|"
                r"wrong|empty|blank|stuck|off\b(?!-| limits))|throws|"
                r"(?:doesn't|don't|isn't|aren't|not) (?:work|load|show)\w*|"
                r"(?:gets?|getting|returns?|returning) (?:an? )?(?:[45]\d\d|error|null|undefined)|keeps \w+ing|twice|"
                r"was|were|seems?|suddenly|since (?:the|yesterday|we|last))\b",
                r"\b(?:every ?time|whenever|each time) i (?!ask|say)|\bi (?:can )?(?:always|never) (?!want)",
            ),
        ),
    ),
    vetoes=any_of(
        r"\b(?:blog|post|article|book|talk|video|tutorial|thread|paper|docs?|guide|documentation|readme|linter|"
        r"compiler|error|"
        r"warning|message|comment|someone|somebody|people|some|friend|manager|boss|colleague|coworker|guy|he|she|they|"
        r"vendor|spec|rfc|manual)"
        r"(?: \w+){0,3} (?:says?|said|claims?|argues?|suggests?|recommends?|thinks?|insists?|swears?|reckons?|"
        r"tells?)\b",
        r"\bi(?:'ve)? (?:heard|saw|read (?:that|somewhere|online|an?|in|about|you|we))\b",
        r"\b(?:apparently|supposedly|according to|rumou?r)\b|^(?:don't|do not) (?:worry|bother)\b",
        r"\b(?:we|i|they|it) used to\b|\b(?:last|old|previous|former|other|another) (?:job|company|team|employer|"
        r"place|gig)\b",
        r"\bback (?:in|at|when)\b[^,]{0,30}\bwe\b|\byears ago\b|\bi wish\b",
        r"\b(?:maybe|perhaps|wonder(?:ing)?|not sure|unsure|undecided|what if|hypothetically|suppose|imagine)\b",
        r"\b(?:we|i) (?:might|may|could)\b|\b(?:thinking (?:about|of)|considering|debating|pros and cons|tempted)\b",
        r"^(?:please )?(?:translate|proofread|summari[sz]e|rephrase|grep|search for|"
        r"explain (?:why|what|how|the|this))\b",
        r"^(?:write|draft|compose) (?:me )?an? (?:\w+ )?(?:poem|haiku|joke|story|tweet|slogan|post|email)\b",
        r"\b(?:text|label|copy|tooltip|banner|heading|title|placeholder) (?:should|to|must) (?:say|read)\b",
        r"\b(?:just kidding|only joking|scratch that|forget (?:that|it|i said)|never ?mind)\b|"
        r"^(?:thanks|thank you)\b[^,]*$",
    ),
    temporary=any_of(
        r"\b(?:for now|right now|today|tonight|tomorrow|yesterday|temporar(?:y|ily)|at the moment|meanwhile|one-off)\b",
        r"\bfor the (?:moment|time being|demo|rest of|next (?:\w+ )?(?:hour|day|minute|few))|\bin the meantime\b",
        r"\bthis (?:once|time|morning|afternoon|evening|week|sprint|session|chat|conversation)\b|\bjust (?:here|for)\b",
        r"\b(?:for|in|on|during) this (?:one|pr|task|change|commit|run|ticket|fix|demo|spike|prototype|experiment|"
        r"branch|script|release|hotfix|reply|answer|migration)\b|\byet\b|"
        r"\bwhile (?:i|we)(?:'m|'re)?\b",
        r"\bthrowaway\b",
        r"\bin (?:an?|\d+|half an|a few|two|five|ten) (?:hours?|minutes)\b",
        rf"\b(?:until|till) (?:{_DAY}|noon|lunch|next|after|\d|i'm|i (?:get|am|finish)|we(?:'ve| finish)|"
        rf"the \w+ is (?:over|back))",
    ),
    question=any_of(
        r"\?\W*$",
        r"^(?:why|what|how|where|which|who) (?:do|does|did|is|are|would|should|can)\b",
        r"^(?:do|should|shall|are|can|must) (?:we|i)\b|^(?:is|does|did) (?:it|there|this|that)\b",
    ),
    polite_request=any_of(
        r"(?:^|, ?)(?:can|could|would|will) you (?:please )?(?!tell|explain|remind|see|say|remember (?:the|wh))"
    ),
    task=any_of(rf"^(?:(?:please|now|so|then|ok|yes|go ahead and|can you|could you|let's),? )*{_WORK}\b"),
    task_clause=any_of(
        rf"^(?:so|now|then) (?:please )?{_WORK} (?:the|this|that|these|those|it|one)\b",
        rf"^(?:please )?(?:fix|redo|rewrite) (?:this|that|it)\W*$|"
        rf"^(?:so )?(?:can|could) you {_WORK} (?:the|th[ia]\w|it)\b",
    ),
    diagnosis=any_of(
        r"\b(?:why|investigate|debug|look into|(?:take|have) a look|find (?:out|the (?:cause|bug))|figure out|ideas?|"
        r"what(?:'s| is) (?:wrong|going on|happening|causing)|track (?:it )?down|dig in\w*|root cause)\b"
    ),
    feature=any_of(
        r"\b(?:implement|build|enforce) (?:that|this|it)\b",
        r"\badd (?:that|this|the) (?:check|limit|logic|validation|restriction|feature|behaviou?r)\b",
    ),
    correction=any_of(
        r"^(?:no|nope|ugh|wrong(?: \w+)?)[,.!]|\byou\b[^.]{1,50}\bagain\b|^again\b|"
        r"\b(?:i(?:'ve)? (?:already )?(?:told|said)|you keep)\b",
        r"\b(?:second|third|fourth|last) time\b|\byou (?:just )?(?:added|wrote|used|put)\b|\byours\b|"
        r"\bhow many times\b|\b(?:fyi|btw|psa|heads[- ]up|reminder|for the record)\b",
    ),
    leans=any_of(
        rf"\b(?:do(?:ing)?|like) {_THIS}\b(?! (?:in|with|by|when|before|after)\b)[^:]*$",
        rf"\bforget (?:the|that|my|our) {_RULE}\b",
    ),
    forgets=any_of(
        rf"(?<!always )\b(?:forget|drop|remove|delete|scrap|ignore|retire)(?: about)? (?:the|that|my|our) "
        rf"(?:(?:old )?{_RULE} (?:about|on|for|against|that|to|of) (.+)|(.{{1,60}}?) {_RULE}\W*(?:$|[,;]))",
        r"\bforget what i (?:said|told you) about (.+)",
        rf"\b(?:the|that|my|our) (?:{_RULE} (?:about|on|for) (.{{1,80}}?)|(.{{1,60}}?) {_RULE}) "
        r"(?:no longer|(?:does not|doesn't) apply|is (?:gone|obsolete))",
    ),
    goes_back=any_of(
        r"(?:^|[,;] |\b(?:go|going|switch|switching|move|moving|we're|are) )back to (?:using )?(.+)",
        r"\b(?:revert|return) to (?:using )?(.+)|\buse (.{1,40}?) again\b",
    ),
    takes_back=any_of(
        r"\b(?:scratch|forget|ignore|disregard) (?:that|it|what i|i said)\b|\b(?:kidding|joking|on second thoughts?)\b",
        r"^(?:actually,? no|never ?mind\W*$)|\bjust (?:an idea|a thought)\b",
        r"^(?:but |that's )?(?:just|only) (?:for )?(?:now|today|this)\b|^(?:is that|do you agree|true or)\b",
    ),
    points_back=any_of(
        r"^(?:and |please |always )*(?:do|keep|remember|stick|apply|make)(?: doing| to| with)? (?:that|this|it|so)"
        r"(?: (?:way|in mind|a habit|a rule|from now on|going forward|every time|always|in (?:the )?future|"
        r"for next time))*"
        r"(?<!do it)(?<!do that)(?<!keep it)(?<!apply it)\W*$",
        rf"^(?:that|this|it)(?:'s| is) (?:an? |the |our )(?:\w+ )?(?:{_NORM}|requirement)\b[^:]{{0,25}}$|"
        rf"^(?:that|this) (?:goes|applies|holds) ",
        r"^(?:always|every time|no exceptions|ever|from now on|(?:team|house) rule)\W*$|^that's how we\b",
    ),
    list_intro=any_of(rf"\b{_NORM}\b[^,]{{0,30}}$|\b(?:remember|keep in mind|from now on|going forward|always)\b"),
    material_intro=any_of(
        r"\b(?:translate|proofread|summari[sz]e|explain|says?|said|wrote|output|logs?|errors?|traceback|article|email|"
        r"excerpt|snippet|paragraph|text|copy|ticket)\b"
    ),
    lead_in=any_of(r"^(?:(?:and|also|oh|ok|okay|plus|btw|by the way|fyi|one more thing)\b[,:]? +)+"),
)
