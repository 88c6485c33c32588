"""The phrases that carry no request. Triage folds them as it folds messages, so accents don't matter."""


def _phrases(listed: str) -> list[str]:
    return [phrase.strip() for line in listed.splitlines() for phrase in line.split(",") if phrase.strip()]


GREETINGS = _phrases("""
    hi, hello, hey, hiya, heya, howdy, yo, greetings, sup, g'day, good day, good morning, good afternoon
    good evening, morning, afternoon, evening, gm, nice to meet you, good to see you, long time no see
    hope you're well, hope you are well, happy new year, merry christmas, happy holidays, i'm back
    hola, buenos días, buenas tardes, buenas, bonjour, salut, bonsoir, coucou, hallo, guten morgen, guten tag
    guten abend, moin, servus, olá, oi, bom dia, boa tarde, ciao, buongiorno, buonasera, salve, hoi
    goedemorgen, goedemiddag, hej, hei, cześć, dzień dobry, ahoj, merhaba, selam, günaydın, xin chào
    привет, здравствуйте, доброе утро, добрый день, добрый вечер, привіт, γεια, καλημέρα, 你好, 您好, 早上好
    嗨, 哈喽, こんにちは, こんばんは, おはよう, 안녕, 안녕하세요, مرحبا, أهلا, السلام عليكم, صباح الخير, سلام
    שלום, नमस्ते, สวัสดี
""")

# The only questions that are small talk, and their stock replies.
PLEASANTRIES = _phrases("""
    how are you, how are you doing, how r u, how are u, how's it going, how is it going, how have you been
    how do you do, how are things, what's up, wassup, i'm fine, i'm good, i am fine, i'm well, qué tal
    cómo estás, ça va, comment ça va, comment allez vous, wie geht's, wie geht es dir, tudo bem, come stai
    come va, как дела, 你好吗, お元気ですか
""")

THANKS = _phrases("""
    thanks, thank you, thank u, thx, thanx, tnx, ty, tysm, tyvm, cheers, ta, many thanks, appreciated
    much appreciated, appreciate it, i appreciate it, appreciate that, i appreciate that, that helps
    that helped, you're the best, you're a star, you're a lifesaver, you rock, 🙏
    gracias, muchas gracias, mil gracias, merci, danke, dankeschön, vielen dank, besten dank, obrigado
    obrigada, valeu, grazie, bedankt, dank je, dank u, tack, takk, tak, kiitos, dziękuję, dzięki, děkuji
    köszönöm, mulțumesc, teşekkürler, teşekkür ederim, terima kasih, cảm ơn, asante, salamat, спасибо
    благодарю, дякую, ευχαριστώ, 谢谢, 謝謝, 多谢, 感谢, ありがとう, どうも, 감사합니다, 고마워, 고맙습니다
    شكرا, ممنون, תודה, धन्यवाद, शुक्रिया, ขอบคุณ
""")

FAREWELLS = _phrases("""
    bye, goodbye, see you, see ya, cya, see you tomorrow, talk later, talk soon, talk to you later, ttyl
    catch you later, good night, night, take care, gotta go, until next time, farewell, have a nice day
    have a good day, have a great day, have a good one, have a good night, have a nice weekend
    have a good weekend, have a great weekend, you too, that's all, that is all, that's it, nothing else
    no thanks, no thank you, never mind, adiós, hasta luego, hasta mañana, buenas noches, no gracias, chao
    au revoir, à bientôt, à demain, bonne nuit, bonne journée, bonne soirée, non merci, tschüss, bis später
    bis bald, bis morgen, gute nacht, auf wiedersehen, nein danke, tchau, até logo, boa noite, arrivederci
    buonanotte, a presto, doei, tot ziens, пока, до свидания, спокойной ночи, 再见, 拜拜, 晚安, さようなら
    おやすみ, またね, 잘 자, مع السلامة
""")

# These close a matter after a statement, and accept an offer after a question.
ASSENT = _phrases("""
    ok, okay, k, kk, okey, alright, all right, right, sure, yes, yeah, yep, yup, fine, good, great, cool, nice
    perfect, awesome, excellent, brilliant, amazing, wonderful, fantastic, lovely, super, sweet, neat, helpful
    useful, interesting, got it, gotcha, understood, noted, i see, makes sense, sounds good, looks good
    fair enough, good to know, will do, nice one, good job, great job, well done, good work, love it, exactly
    no problem, no worries, np, 👍, 👌, ✅, sí, vale, perfecto, genial, entendido, de acuerdo, bien, oui
    d'accord, parfait, ja, gut, alles klar, prima, perfekt, verstanden, sim, ótimo, beleza, perfeito, va bene
    perfetto, ottimo, да, хорошо, понятно, отлично, ок, ладно, 好, 好的, 明白了, 知道了, はい, 了解
    わかりました, 네, 알겠습니다, tamam
""")

REACTIONS = _phrases("""
    lol, lmao, rofl, ha, haha, hehe, jaja, wow, yay, 哈哈, 👋, 🙂, 😊, 😀, 😃, 😄, 😁, 😂, 🤣
    😅, 😉, 😍, 🥰, ❤, 🎉, 👏, 🙌
""")

# These count only beside one of the phrases above.
PADDING = _phrases("""
    there, again, greppa, all, everyone, friend, my friend, buddy, mate, man, oh, ah, aw, very, really, so
    so much, very much, a lot, a bunch, a ton, a million, anyway, then, later, soon, for now, today, that's
    that is, that was, this is, that, for that, for this, for the help, for your help, for everything
    for helping, for the info, for explaining, what i needed, just what i needed, muy, por todo, por tu ayuda
    por la ayuda, beaucoup, très, schön, sehr, dir, muito, mille, tante, wel, så mycket, bardzo, большое
    你, 您, 啦, ございます, ございました, なさい, جزيلا, ครับ, ค่ะ
""")

# What a model says to be polite. Small talk after it is still small talk.
COURTESIES = _phrases("""
    anything else, something else, how can i help, how can i assist, how may i help, how may i assist
    what can i do for you, what can i help, how are you, other questions, more questions, further questions
    algo más, puedo ayudarte, autre chose, noch etwas
""")

# Offers that come without a question mark.
OFFERS = _phrases("""
    if you like, if you'd like, if you would like, if you want, if you wish, if that helps, let me know, i can
    i could, just say, say the word, happy to, tell me, si quieres, puedo, si vous voulez, si tu veux
    je peux, wenn du willst, ich kann, se quiser, se vuoi, posso, могу, 我可以, ましょうか, ますか
""")
