S 我 很 很 喜 欢 这 本 书 。
T0-A0 我 很 喜 欢 这 本 书 。
A 2 3|||R|||-NONE-|||REQUIRED|||-NONE-|||0
T0-A1 我 很 喜 欢 这 本 书 。
A 1 2|||R|||-NONE-|||REQUIRED|||-NONE-|||0

S 他 去 学 校 在 早 上 。
T0-A0 他 在 早 上 去 学 校 。
A 1 7|||W|||在 早 上 去 学 校|||REQUIRED|||-NONE-|||0

S 我 们 坐 公 交 车 回 家 。
T0 没有错误
A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0

S 她 明 天 去 北 京 。
T0-A0 她 明 天 要 去 北 京 。
A 3 3|||M|||要|||REQUIRED|||-NONE-|||0

S 桌 子 昨 天 很 跑 。
T0 无法标注
A -1 -1|||NA|||-NONE-|||REQUIRED|||-NONE-|||0
