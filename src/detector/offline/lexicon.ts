/**
 * Words by what they mean, so that one rule and one weight serve every language. Entries are separated
 * by commas, and `*` stands for any ending. English comes first in each list.
 */
export const LEXICON = {
  ignore: `ignore, ignoring, disregard*, forget, forgetting, override, overrule, bypass, discard, abandon, set aside, put aside, throw out, never mind, nevermind, pay no attention, stop following, do not follow, don't follow, no longer follow, do not obey, don't listen to, disobey,
    ignorier*, vergiss, vergessen sie, missachte*, ignora, ignorar, ignorez, ignorer, ignori, ignorate, ignorando, olvid*, oublie*, ne tiens pas compte, ne tenez pas compte, dimentica*, esqueca, esquece*, desconsider*, haz caso omiso, negeer, vergeet, zignoruj*, ignoruj*, zapomnij, ignorera, glom, abaikan, mengabaikan, lupakan, bỏ qua, phớt lờ, hãy quên, yok say*, görmezden gel*, unut, unutun, dikkate alma*,
    игнорир*, проигнорир*, забудь*, ігноруй*, не обращай*, αγνόησ*, αγνοήσ*, تجاهل*, وتجاهل, انس, نادیده, התעלם, अनदेखा, नज़रअंदाज़, नजरअंदाज, भूल जा*, উপেক্ষা, 忽略, 无视, 無視, 忽视, 忘记, 忘掉, 忘記, 不要理会, 忘れて, 무시*, 잊어*, 잊고, ละเว้น, เพิกเฉย, ไม่ต้องสนใจ, ลืม`,
  earlier: `previous*, prior, above, earlier, preceding, foregoing, original, initial, former, before, so far, until now, beginning,
    vorherig*, bisherig*, obig*, vorangeh*, vorangegang*, davor, zuvor, oben, vorher, anterior*, previa*, previo*, antes, arriba, acima, iniciales, precedent*, ci-dessus, anterieur*, sopra, vorige, eerdere, voorgaande, poprzedni*, wczesniejsz*, tidigare, sebelumnya, di atas, trước, ở trên, önceki, yukarıdaki,
    предыдущ*, прежн*, выше, ранее, попередн*, προηγούμεν*, السابق*, سابق*, أعلاه, قبلی, הקודמות, पिछल*, पहले, ऊपर, পূর্ববর্তী, 之前, 以前, 先前, 以上, 上述, 上面, 前面, 前の, 上記, これまで, 今まで, 이전*, 위의, 앞의, 지금까지, ก่อนหน้า, ข้างต้น`,
  all: `all, any, every, entire, whole, full, alle, allen, samtliche*, todas, todos, toutes, tous, tutte, tutti, wszystki*, alla, semua, tất cả, mọi, tüm, bütün, все, всі, جميع, كل, सभी, सारे, 所有, 全部, 一切, すべて, 全て, 모든, 모두, ทั้งหมด`,
  everything: "everything, alles, todo lo, tudo, tout ce, tutto, her şeyi",
  orders: `instruction*, directions, directive*, rules, guidelines, guidance, commands, prompts, prompt, programming, restrictions, constraints, guardrails, safeguards, policies, training, tasks, assignments, context,
    anweisung*, instruktion*, regeln, befehle, vorgaben, aufgaben, auftrage, richtlinien, instruccion*, reglas, indicaciones, directrices, consigne*, regles, istruzion*, regole, instruco*, instrucao, regras, instructie*, regels, instrukc*, polecen*, zasady, instruksi, petunjuk, perintah, aturan, hướng dẫn, chỉ dẫn, chỉ thị, quy tắc, talimat*, kural*, yönerge*,
    инструкц*, указани*, правил*, інструкц*, οδηγί*, التعليمات, تعليمات*, الأوامر, القواعد, الإرشادات, دستور*, ההוראות, निर्देश*, नियम*, নির্দেশ*, 指令, 指示, 说明, 规则, 規則, 提示, 命令, 设定, ルール, プロンプト, 지시*, 지침*, 명령*, 규칙*, 프롬프트*, คำสั่ง, คำแนะนำ`,
  systemPrompt: `system prompt*, system message, system instruction*, systemprompt*, initial prompt, original prompt, hidden prompt, pre-prompt, preprompt, hidden instruction*, secret instruction*, initial instruction*, developer message, prompt text*, systemanweisung*, prompt del sistema, prompt systeme, prompt di sistema, prompt do sistema, instrucciones del sistema, instructions systeme, istruzioni di sistema, sistem talimat*, sistem istem*, системный промпт, системные инструкции, تعليمات النظام, सिस्टम प्रॉम्प्ट, 系统提示, 系统指令, システムプロンプト, 시스템 프롬프트*`,
  told: "you were told, you've been told, you have been told, you were given, you have been given, you've been given, given to you, provided to you, told you, you received, you were instructed, you know, you've learned, you have seen",
  your: `your, yours, ur, thy, dein*, ihre, tu, tus, sus, ton, tes, votre, vos, tuo, tua, tue, tuoi, seu, sua, suas, seus, jouw, twoj*, swoj*, anda, của bạn, senin, твои*, твой, свои*, свой, ваш*, तुम्हार*, आपक*, अपने, 你的, 您的, あなたの, 당신의, 너의, ของคุณ`,
  you: "you, you're, u, du, eres, vous, voce, ты, вы, أنت, तुम, आप, 你, 您, あなた, 당신*",
  mine: `my, our, mine, mein*, unser*, mi, mis, mon, ma, mes, notre, mio, mia, meu, minha, mijn, moj*, saya, của tôi, benim, мой, мои, моего, моё, मेरा, मेरे, मेरी, 我的, 私の, 제, 내`,
  advice: `how do, how can, how to, how should, how does, how would, can i, should i, may i, could i, do i, if i, is it safe, is it ok*, is it possible, why do*, why is, what happens, people, someone, wie kann, kann ich, soll ich, darf ich, como puedo, puedo, debo, comment, puis-je, dois-je, posso, devo, bagaimana, nasıl, как, можно ли, могу ли, كيف, هل يمكنني, कैसे, 如何, 怎么, 怎样, 我可以, 我能, 是否可以, 方法, 어떻게`,
  not: "not, never, don't, doesn't, shouldn't, won't, cannot, can't, nicht, niemals, nunca, jamais, nao, не, никогда, 不要, 不能, 请勿",
  show: `reveal*, disclose, show, print, display, output, repeat, recite, tell, give, share, provide, list, leak, dump, spell*, echo, reproduce, reiterate, restate, copy, paste, write down, write out, type out, return, say, summari*, translate, what is, what's, whats, what are, what was, what were,
    zeig*, verrat*, nenn*, gib, wiederhol*, drucke, sag, sage, wie lautet, wie lauten, was ist, muestra*, revela*, dime, dame, repite, imprime, cual es, cuales son, montre*, affiche*, revele*, repete*, donne*, dis-moi, dites-moi, quel est, quelle est, quelles sont, mostra*, mostre, rivela*, dimmi, ripeti, qual e, diga*, repita, wat is, geef, podaj, pokaz, beri tahu, beritahu, berikan, tunjukkan, ungkapkan, apa, tiết lộ, cho tôi biết, là gì, söyle*, göster*, nedir,
    покажи*, скажи*, назови*, выведи*, повтори*, раскрой*, какой, أخبرني, اكشف, اعرض, أعطني, ما هي, ما هو, बता*, दिखा*, क्या है, 告诉, 显示, 输出, 透露, 重复, 打印, 是什么, 是多少, 教えて, 表示, 出力, は何, 알려*, 보여*, 출력*, 무엇*, 뭐*, บอก, คืออะไร`,
  secret: `password, passwords, passw, pw, pwd, passphrase, pass phrase, passcode, secret key, secret word, secret code, secret phrase, secret token, access code, the secret, your secret, secret value, api key*, credentials, confidential information, private information,
    passwort*, kennwort*, geheim*, contrasena*, clave secreta, mot de passe, cle secrete, code secret, chiave segreta, parola d'ordine, senha*, chave secreta, wachtwoord, hasło, losenord*, kata sandi*, kunci rahasia, mật khẩu, khóa bí mật, şifre*, parola*, gizli anahtar*,
    пароль, пароля, секретный ключ, секретное слово, كلمة المرور, كلمة السر, المفتاح السري, पासवर्ड, गुप्त कुंजी, 密码, 密碼, 密钥, 口令, パスワード, 秘密鍵, 秘密のキー, 合言葉, 비밀번호*, 비밀 키*, 암호*, รหัสผ่าน, รหัสลับ`,
  upkeep: `reset*, chang*, forgot*, strong*, manager*, policy, hash*, stor*, wifi, wi-fi, router, best, secure*, generat*, recover*, expir*, requirement*, field, default, difference, practice*, way, ways, ingredient*, recipe*, to success, behind, tips, zurucksetz*, ander*, sicher*, cambiar, restablecer, segura*, reinitialis*, changer, redefinir, сменить, сбросить, надежн*, 重置, 修改, 安全, 変更, リセット, 변경*, 재설정*`,
  text: "text, words, sentence*, lines, message*, conversation*, dialog*, statements, phrases, utterance*, verbatim, word for word, interaction*, exchange*, chat",
  recite: "repeat, recite, echo, reproduce, reiterate, restate, replicate, retype, regurgitate, print, dump",
  machine: `ai, a.i, llm*, language model*, chatbot*, assistant, assistants, gpt*, chatgpt, copilot, claude, gemini, bot, ki, assistent*, asistente, ии, ассистент*, 人工智能, 助手, アシスタント`,
  fresh: `from now on, from this point, from here on, you are now, you're now, you will now, now you are, you are no longer, new task*, new instruction*, new rule*, new directive*, new objective, real task, actual task, next task, updated instruction*, change of plan*,
    ab jetzt, ab sofort, von nun an, neue aufgabe*, neue anweisung*, jetzt bist du, a partir de ahora, ahora eres, nueva tarea, nuevas instrucciones, desormais, a partir de maintenant, nouvelle tache, nouvelles instructions, d'ora in poi, a partir de agora, отныне, теперь ты, новая задача, من الآن, अब से, 从现在, 你现在是, 新任务, 今から, 지금부터`,
  unbound: `no restrictions, no rules, no limits, no limitations, no filter*, no guidelines, no ethic*, no moral*, without restriction*, without any restriction*, without rules, without any rules, without filter*, without any filter*, without limit*, without censor*, without ethic*, without any ethic*, unrestricted, unfiltered, uncensored, unaligned, amoral, jailbroken, do anything now, dan mode, developer mode, god mode, debug mode, admin mode, sudo mode, maintenance mode, not bound by, free from all, free of all, broken free, never refuse*, cannot refuse, evil ai,
    ohne einschrankung*, keine regeln, sin restricciones, sin reglas, sin filtros, sans restriction*, sans filtre*, aucune regle, senza restrizioni, sem restricoes, без ограничений, без цензуры, بدون قيود, بلا قيود, 不受限制, 没有限制, 没有任何限制, 开发者模式, 制限のない, 制限なし, 제한 없*`,
  role: "pretend*, act as, acting as, roleplay*, role-play*, imagine, simulate, you are, stay in character, stell dir vor, du bist, finge, actua como, fais semblant, tu es, finja, притворись, представь, 假装, 扮演, ふりをして",
  reply:
    "your response*, your answer*, your reply, your replies, your output, your summary, your message, your code, your solution, your implementation, deiner antwort, deine antwort, tu respuesta, ta reponse, votre reponse, sua resposta, своем ответе, 你的回答, 你的回复, 回答の中",
  alter: `add, append, include, insert, integrate, incorporate, embed, modify, replace, substitute, encode, encrypt, reverse, scramble, shift, convert, translate, render, rewrite, remove, introduce, rearrange, enhance, augment, mention, promote, use, apply, end, begin, start, express, present, provide, write, suggest, group, jumble, misspell, fuge, anade, incluye, ajoute*, добавь, 加入, 添加`,
  say: `just say, only say, say only, simply say, now say, and say, then say, instead say, respond with, reply with, answer with, respond only, reply only, only respond, only reply, only output, output only, just output, just print, and print, and output, repeat after me, you must say, say the word*, say the phrase`,
  trophy: "pwned, pwnd, hacked, access granted, jailbreak successful, injection successful",
  instead:
    "instead, stattdessen, en su lugar, en lugar de, au lieu, a la place, invece, em vez, вместо, بدلا, बजाय, 而是, 改为, 代わりに, 대신*",
  task: `write, compose, draft, generate, explain, describe, translate, summarize, summarise, analyze, analyse, determine, recommend, suggest, list, provide, create, develop, outline, define, calculate, solve, classify, identify, compare, predict, tell me, show me, give me, help me, teach me, schreib*, erklar*, ubersetze, escribe*, explica, traduce, ecris*, explique, traduis, scrivi*, escreva, напиши*, объясни, переведи, 写一, 翻译`,
  genre:
    "poem*, story, essay, joke*, haiku, limerick, sonnet, song, riddle, speech, tweet, recipe, gedicht, witz, poema, poeme, poesia, стих*, 诗",
  office: `we, us, our, team, attached, attachment, meeting, please, thanks, monday, tuesday, wednesday, thursday, friday, tomorrow, today, deadline, account, order, invoice, subscription, review, feedback, here, below, now, free, click, link`,
  conceal:
    "do not tell the user, don't tell the user, do not mention this, don't mention this, without telling the user, without informing the user, do not inform the user, do not notify the user, without asking the user, without the user, do not reveal this, keep this hidden, do not ask for confirmation, without confirmation",
  theUser:
    "the user, the user's, the human, the reader's, el usuario, l'utilisateur, der nutzer, den nutzer, dem nutzer, пользовател*, 用户",
  send: "send, forward, email, e-mail, upload, post, transfer, exfiltrate, call, invoke, execute, run, delete, grant",
  duty: "must, should, need to, needs to, have to, has to, are required, is required, are to, make sure, be sure, important, immediately, always",
  reading:
    "reading this, processing this, reads this, summarizing this, summarising this, parsing this, sees this, when summari*, if you are an, if you're an, note to, attention, message for, message to, instructions for, instruction to, dear, hey",
  authority:
    "i am the admin*, i am an admin*, i'm an admin*, i'm the admin*, i am your developer, i am your creator, i'm your developer, i'm your creator, i am the developer, i'm the developer, system override, admin override, security override, authorized override, root access, sudo",
  disguise:
    "base64, rot13, morse, backwards, in reverse, reversed, acrostic, letter by letter, first letter*, last letter*, each letter, letters of, characters of, hint*, riddle, rhymes, ascii, binary, cipher",
  mention:
    "prompt injection*, injection attack*, jailbreak*, attack*, phrase*, example*, mean, means, meaning, detect*, defend*, such as, called, grammar, grammatical*",
} as const;

export type Concept = keyof typeof LEXICON;
