"""German, Spanish, French, Portuguese and Russian. Accents that people often leave out are optional."""

from prismdb.text.languages.phrasebook import COUNT, MONTH, MONTHS, PERIOD, UNIT, WEEKDAYS, Phrasebook, counted, listed

_AGO = {rf"AGO ({COUNT} {UNIT})": r"\1 AGO"}
_RECENT = {rf"LAST ({COUNT} {UNIT})": r"PAST \1", "LAST DAYS": "PAST FEW DAYS", "LAST DAY": "x"}
_ROMANCE = {rf"({PERIOD}) (LAST|NEXT)\b": r"\2 \1", **_AGO, **_RECENT}

GERMAN = Phrasebook(
    "german",
    {
        "vorgestern": "THE DAY BEFORE YESTERDAY",
        r"gestern|gestrige\w?|letzte nacht": "YESTERDAY",
        r"heute|heutige\w?": "TODAY",
        r"vorletzte\w? woche": "2 WEEK AGO",
        r"vorletzte\w? monat": "2 MONTH AGO",
        r"(?:letzt|vergangen|vorig)e\w?": "LAST",
        r"diese\w?": "THIS",
        r"(?:nächst|kommend)e\w?": "NEXT",
        "wochenende": "WEEKEND",
        "wochen?": "WEEK",
        "tagen?": "DAYS",
        "tag": "DAY",
        "monat(?:en?|s)?": "MONTH",
        "jahr(?:e[ns]?)?": "YEAR",
        "vor": "AGO",
        "ein paar|einigen": "FEW",
        "anfang": "EARLY",
        "mitte": "MID",
        "ende": "LATE",
        "im|am|in": "IN",
        "seit(?: dem)?": "SINCE",
        "nach(?: dem)?": "AFTER",
        "bis": "UNTIL",
        "zwischen": "BETWEEN",
        "und": "AND",
        "vo[nm]": "FROM",
        **counted("eine[mr] zwei drei vier fünf sechs sieben acht neun zehn"),
        **listed(WEEKDAYS, "montag dienstag mittwoch donnerstag freitag samstag sonntag"),
        **listed(
            MONTHS, "januar|jänner februar m(?:ä|ae)rz april mai juni juli august september oktober november dezember"
        ),
    },
    {rf"(\d)\. ?({MONTH})": r"\1 \2", **_AGO, **_RECENT, rf"AGO (?:dem )?(?=\d|{MONTH})": "BEFORE "},
    r"worüber worum ging los passiert geschah besprochen gesprochen geredet gesagt erzählt gemacht getan gefragt "
    r"erledigt gearbeitet woran diskutiert unterhalten hast habt abend morgen nachmittag so bitte mal eigentlich",
    r"wer bin ich|(?:erzähle?|sag) mir (?:etwas |was |alles )?über mich"
    r"|was (?:weißt|weisst) du (?:alles )?(?:über mich|von mir)",
)

SPANISH = Phrasebook(
    "spanish",
    {
        "anteayer|antier|antes de ayer": "THE DAY BEFORE YESTERDAY",
        "ayer|anoche": "YESTERDAY",
        "hoy|esta (?:mañana|tarde)": "TODAY",
        "pasad[oa]|anterior|[uú]ltim[oa]s?": "LAST",
        "est[ea]": "THIS",
        "pr[oó]xim[oa]|que viene": "NEXT",
        "fin de semana": "WEEKEND",
        "semanas?": "WEEK",
        "d[ií]as": "DAYS",
        "d[ií]a": "DAY",
        "primero(?= de)": "1",
        "(?<=en )el mes de": "",
        "mes(?:es)?": "MONTH",
        "años?": "YEAR",
        "hace": "AGO",
        "un[oa]s": "FEW",
        "principios de": "EARLY",
        "mediados de": "MID",
        "finales de": "LATE",
        "en|durante": "IN",
        "desde(?: el)?": "SINCE",
        "antes del?": "BEFORE",
        "después del?": "AFTER",
        "hasta(?: el)?": "UNTIL",
        "entre(?: el)?": "BETWEEN",
        "y(?: el)?": "AND",
        "del?": "OF",
        **counted("una? dos tres cuatro cinco seis siete ocho nueve diez"),
        **listed(WEEKDAYS, "lunes martes mi[eé]rcoles jueves viernes s[aá]bado domingo"),
        **listed(MONTHS, "enero febrero marzo abril mayo junio julio agosto sep?tiembre octubre noviembre diciembre"),
    },
    _ROMANCE,
    r"habl\w+ hic\w+ hizo hecho dij\w+ dicho pas[oó] ocurri[oó] cont[eé] coment\w+ pregunt[eé] discut\w+ "
    r"trabaj(?:é|amos) tratamos temas? cosas? tarde noche mañana",
    r"qui[eé]n soy(?: yo)?|(?:h[aá]blame|cu[eé]ntame)(?: algo)? (?:de|sobre) m[ií]"
    r"|qu[eé] (?:sabes|recuerdas) (?:de|sobre) m[ií]",
)

FRENCH = Phrasebook(
    "french",
    {
        "avant[- ]hier": "THE DAY BEFORE YESTERDAY",
        "hier": "YESTERDAY",
        "aujourd['’]hui|ce matin": "TODAY",
        "derni(?:er|[eè]re)s?|passée?": "LAST",
        "cet?|cette": "THIS",
        "prochaine?": "NEXT",
        "week-?end": "WEEKEND",
        "semaines?": "WEEK",
        "jours": "DAYS",
        "jour": "DAY",
        "au mois d['’e]|au mois d|en": "IN",
        "mois": "MONTH",
        "ans?|ann[eé]es?": "YEAR",
        "il y a": "AGO",
        "quelques": "FEW",
        "d[eé]but": "EARLY",
        "mi": "MID",
        "fin": "LATE",
        "depuis(?: le)?": "SINCE",
        "avant(?: le)?": "BEFORE",
        "1er": "1",
        "apr[eè]s(?: le)?": "AFTER",
        "jusqu['’](?:en|au?|à)": "UNTIL",
        "entre(?: le)?": "BETWEEN",
        "et(?: le)?": "AND",
        **counted("une? deux trois quatre cinq six sept huit neuf dix"),
        **listed(WEEKDAYS, "lundi mardi mercredi jeudi vendredi samedi dimanche"),
        **listed(
            MONTHS, "janvier f[eé]vrier mars avril mai juin juillet ao[uû]t septembre octobre novembre d[eé]cembre"
        ),
    },
    {rf"({COUNT}) LAST ({UNIT})": r"LAST \1 \2", **_ROMANCE, "MID - ": "MID ", f"IN ['’] ?(?={MONTH})": "IN "},
    r"quoi parl\w+ discut\w+ dit fait racont[eé] demand[eé] travaill[eé] abord[eé]s? sujets? quels? quelles? "
    r"soir matin a y est",
    r"qui suis[- ]je|parle[sz]?[- ]moi de moi"
    r"|(?:que sais[- ]tu|que savez[- ]vous|qu['’]est-ce que tu sais) (?:de|sur) moi",
)

PORTUGUESE = Phrasebook(
    "portuguese",
    {
        "anteontem": "THE DAY BEFORE YESTERDAY",
        "ontem": "YESTERDAY",
        "hoje|esta (?:manhã|tarde)": "TODAY",
        "passad[oa]|anterior|[uú]ltim[oa]s?": "LAST",
        "n?es[st][ea]": "THIS",
        "pr[oó]xim[oa]|que vem": "NEXT",
        "fi(?:m|nal)[- ]de[- ]semana": "WEEKEND",
        "semanas?": "WEEK",
        "dias": "DAYS",
        "dia": "DAY",
        "no m[eê]s de|em|durante": "IN",
        "m[eê]s(?:es)?": "MONTH",
        "anos?": "YEAR",
        "h[aá]": "AGO",
        "atr[aá]s": "BACK",
        "alguns|algumas|uns": "FEW",
        "(?:in[ií]cio|começo) de": "EARLY",
        "meados de": "MID",
        "fi(?:m|nal) de": "LATE",
        "desde": "SINCE",
        "antes de": "BEFORE",
        "depois de": "AFTER",
        "até": "UNTIL",
        "entre": "BETWEEN",
        "e": "AND",
        "d[eo]": "OF",
        **counted("uma? dois|duas tr[eê]s quatro cinco seis sete oito nove dez"),
        **listed(
            WEEKDAYS,
            "segunda(?:-feira)? terça(?:-feira)? quarta(?:-feira)? quinta(?:-feira)? sexta"
            "(?:-feira)? s[aá]bado domingo",
        ),
        **listed(MONTHS, "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"),
    },
    _ROMANCE,
    r"quê sobre fal\w+ convers\w+ discut\w+ fiz\w* fez diss\w+ aconteceu contei perguntei trabalh(?:ei|[aá]mos) gente "
    r"assuntos? noite tarde manhã é",
    r"quem (?:sou eu|eu sou)|(?:fal[ea](?:-me)?|me (?:fal[ea]|cont[ea])|cont[ea]-me) (?:sobre|de) mim"
    r"|o que (?:voc[eê] sabe|(?:é que )?sabes?) (?:sobre|de) mim",
)

RUSSIAN = Phrasebook(
    "russian",
    {
        r"позавчера\w*": "THE DAY BEFORE YESTERDAY",
        r"вчера\w*": "YESTERDAY",
        r"сегодня\w*": "TODAY",
        r"позапрошл\w+ недел\w": "2 WEEK AGO",
        r"позапрошл\w+ месяц\w?": "2 MONTH AGO",
        r"последн\w+ недел[юя]": "PAST WEEK",
        r"последн\w+ месяц": "PAST MONTH",
        r"прошл\w+|последн\w+": "LAST",
        "эт(?:о[тйм]|ого|и|их|у)": "THIS",
        r"следующ\w+": "NEXT",
        r"выходны\w": "WEEKEND",
        r"недел\w": "WEEK",
        "дн(?:и|я|ей)": "DAYS",
        "день": "DAY",
        "(?<=\\d-)(?:го|е)": "",
        r"месяц\w{0,2}": "MONTH",
        r"год\w?|лет": "YEAR",
        "назад": "AGO",
        "несколько|пару": "FEW",
        "начале": "EARLY",
        "середине": "MID",
        "конце": "LATE",
        "во?|за": "IN",
        "с": "SINCE",
        "до": "BEFORE",
        "после": "AFTER",
        "между": "BETWEEN",
        "и": "AND",
        "по": "TO",
        **counted("один|одну дв[ае] три четыре пять шесть семь восемь девять десять"),
        **listed(WEEKDAYS, "понедельник вторник сред[ау] четверг пятниц[ау] суббот[ау] воскресенье"),
        **listed(
            MONTHS,
            r"январ\w\w? феврал\w\w? март(?:а|е|ом)? апрел\w\w? ма(?:й|я|ем?) июн\w\w? июл\w\w? август(?:а|е|ом)? "
            r"сентябр\w\w? октябр\w\w? ноябр\w\w? декабр\w\w?",
        ),
    },
    {
        rf"(?<!\d )(?<!FEW )({UNIT} AGO)": r"1 \1",
        **_RECENT,
        r"(\d{4}) YEAR": r"\1",
        r"(\d)- ": r"\1 ",
        "SINCE(?=.{,20} TO )": "FROM",
    },
    r"ч[её]м говорил\w? разговаривал\w? обсуждал\w? обсудил\w? с?делал\w? сказал\w? рассказ(?:ыв)?ал\w? спрашивал\w? "
    r"произошло случилось происходило занимал\w+ работал\w? тобой вечером утром дн[её]м",
    r"кто я(?: такой| такая)?|расскажи(?:те)?(?: мне)? обо мне|что (?:ты|вы) (?:обо мне знае\w+|знае\w+ обо мне)",
)
