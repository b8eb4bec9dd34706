# Steps, then answers that rest on them. «Marked» figures must be reported, and no others.
counts:
  steps:
    - sql: SELECT COUNT(*) AS customers, SUM(churned) AS churned, AVG(paid) AS mean FROM t WHERE age >= 65 LIMIT 50
      columns: [customers, churned, mean]
      rows: [[7043, 1869, 2283.3004]]
  answers:
    - Of **7,043** customers, 1869 churned (26.5%), and 5,174 (73.5%) stayed.
    - "Of 7\u202f043, 1{,}869 left: 26.5\u202f%, or $26.5\\%$."
    - The churn rate is 26.54%, or about 27 per cent; roughly 1 in 4.
    - The rate is «26.7%», and «1,870» of «7,034» left.
    - The mean is $2,283.30, $2,283, $2,280, $2.3k or about $2,300, but not «$2,283.40».
    - About 7,000 customers, more than 1,800 of whom left; not «7,000» exactly, nor over «1,900».
    - 共有7043名客户，其中1869人流失，流失率为26.5%，约0.7万人。
    - 共有«7143»名客户，流失率为«31.2％»，平均消费２２８３.３元。
    - Among those aged 65 or over, 1,869 left. The limit was 50.
    - "1. There are 7,043.\n2. Step 3 found 1,869.\n\n## 4. More\n第5步：完成"
    - "```sql\nSELECT 4242\n```\nThe filter `age > 77` gave `7043`, not `«7044»`."
    - Plan B52, Q3, version 1.2.3, the 90th percentile; see [this](https://example.org/2718).
    - It is significant (p < 0.05) at 95% confidence, with 265 per 1,000.
    - The total is «12.5 million», or «3亿»; it weighs «480»kg.
    - That is 3.8 times as many, not «5x».
large sums:
  steps:
    - {sql: "SELECT SUM(a) AS a, SUM(b) AS b FROM t", columns: [a, b], rows: [[123456789, "45210.123456789012345678"]]}
  answers:
    - Sales were 123.5 million, $123M, 0.12bn, 1.23亿, 1亿2346万 or 1.2e8; costs were 4.52万, 4万5千 or 45k.
    - Sales were «1.23万», «123.5 billion» or «12.3 million».
    - Sales lie in the range 123-«129 million».
rates:
  steps:
    - sql: SELECT contract, AVG(churned) AS rate, COUNT(*) AS n, CORR(a, b) AS r FROM t GROUP BY 1
      columns: [contract, rate, n, r]
      rows: [[Monthly, 0.427097, 3875, -0.352], [One year, 0.112695, 1473, 0.193], [Two year, 0.028319, 1695, null]]
  answers:
    - Monthly is 42.7% and One year 11.3%, a gap of 31.4 percentage points, or 3.8 times; the 3 types hold 7,043.
    - 月付为42.7%，两年为2.8%，相差39.9个百分点，约15倍。
    - Monthly is 42.7% and One year 11.3%, a gap of «29.4 percentage points».
    - Monthly customers are 55.0% of all, and 57.3%[=1-0.427] of them stay.
    - Rates run from 2.8 to 42.7%, that is 2.8%-42.7%.
    - The correlation is −0.35 for Monthly, and «-0.19» for One year.
    - "| # | Contract | Rate (%) | Share |\n|---|---|--:|--:|\n| 1 | Monthly | 42.7 | 55% |\n| 2 | One year | «13.1» | 21% |\n| 3 | Two year | 2.8 | «28%» |\n| | Total | | 100% |"
    - The top 2 contracts matter most. «100%» of seniors left.
dates:
  steps:
    - sql: SELECT day, ms FROM t WHERE day >= '2023-01-01' AND day < '2025-01-01'
      columns: [day, ms]
      rows: [["2024-03-05 10:15:00", 393599]]
  answers:
    - On 2024-03-05, March 5, 2024, 5 March 2024, 05/03/2024 or 2024年3月5日 at 10:15, in March 2024, in 2024.
    - From 1 January 2023 to 31 December 2024, it took 6.6 minutes.
    - It was on «2024-03-06», in «2019», for «9.1» minutes.
code:
  steps:
    - {sql: "SELECT 1234 AS n, CAST('77.7' AS REAL), COUNT(*) FROM t", columns: [n, m, c], rows: [[1234, 77.7, 420]]}
    - {sql: SELECT 1, status: error, output: "near 5678: syntax error"}
    - python: "print('rows:', 4321)\nrate = 0.815\nprint(rate, df[df.age > 70].paid.mean(), df.paid.quantile(0.75))"
      output: "rows: 4321\n0.815 64.7617 89.85"
    - {python: "print('Top 15')\nprint(len(df))", output: "Top 15\n15"}
    - {python: "print(420 * 12)", output: "5040"}
    - {python: "print(9000 + 111)", output: "9111"}
    - {figure: "plt.bar(['a', 'b'], [555, 666])\ndf.plot()", output: "Bars: a 555, b 666. Line: from 18.25 to 118.75"}
    - {extract: SELECT * FROM t, frame: df, columns: [age], rows: [[30]], row_count: 25000, output: Stored.}
  answers:
    - There are 420 rows, not «1,234», «77.7», «5,678», «4,321» or «81.5%».
    - Those over 70 pay 64.76, and 75% pay under 89.85.
    - That makes 5,040 a year for 15 people, never «9,111».
    - The chart runs from 18.25 to 118.75, with a bar of «555», on 25,000 rows.
rows:
  steps:
    - sql: SELECT country, COUNT(*) AS invoices, SUM(total) AS revenue FROM invoice GROUP BY 1 ORDER BY 3 DESC
      columns: [country, invoices, revenue]
      row_count: 6
      rows: [[USA, 91, 523.06], [Canada, 56, 303.96], [France, 35, 195.1], [Brazil, 35, 190.1], [Germany, 28, 156.48], [Chile, 7, 46.62]]
  answers:
    - |
      **The USA leads with $523.06** from 91 invoices, 37% of the $1,415.32 in total.

      1. **USA** – $523.06 (37.0%)
      2. **Canada** – $303.96 (21.5%)
      3. **France** – $195.10 (13.8%)

      The top three make up 72.2% of revenue, and the other 3 countries $393.20.
      The USA earns 72% more than Canada, and France is only $5 ahead of Brazil.
    - "| Country | Invoices | Revenue | Per invoice |\n|---|---|---|---|\n| USA | 91 | 523.06 | 5.75 |\n| Chile | 7 | 46.62 | 6.66 |\n| **Total** | 252 | 1,415.32 | 5.62 |"
    - USA and Canada together bring in $827.02, or 58% of the total. The mean across 6 countries is $235.89.
    - Revenue ranges from $47 to $523, an 11-fold gap; most countries have 28–56 invoices.
    - 美国收入最高，为523.06美元（91张发票），比加拿大的303.96美元高出219.10美元，是智利的11.2倍[=523.06/46.62]。6个国家合计1415.32美元，前三名占72%。
    - "- USA: 523.06\n- Canada: «195.10»\n- France: «303.96»"
    - Canada has «35» invoices and France has «56».
    - "- USA: 91, against 56 for the next country"
    - The USA brings in «41%» of revenue, «$240» more than Canada.
months:
  steps:
    - sql: SELECT strftime('%Y-%m', day) AS month, SUM(total) AS sales FROM t WHERE day >= date('now', '-90 days') GROUP BY 1
      columns: [month, sales]
      rows: [["2024-01", 12000.5], ["2024-02", 13500.25], ["2024-03", 11800]]
  answers:
    - Over the last 90 days, sales rose 12.5% from January 2024 to $13,500 in February, then fell by $1,700[=13500.25-11800] (-12.6%[=-1700/13500.25]).
    - "| Month | Sales | Change |\n|---|---|---|\n| 2024-01 | 12,001 | |\n| 2024-02 | 13,500 | +12.5% |\n| 2024-03 | 11,800 | -12.6% |"
    - 2024年1月至3月共销售3.73万元，月均1.24万元；2月环比增长12.5%。
    - Q1 2024 came to $37.3K over 3 months, and grew «18%» in February.
printed:
  steps:
    - python: "print(df.groupby(pd.cut(df.tenure, [0, 12, 24, 72])).churn.agg(['mean', 'size']))\nprint(stats.chi2_contingency(t)[:2])"
      output: "              mean  size\ntenure\n(0, 12]   0.476782  2175\n(12, 24]  0.287109  1024\n(24, 72]  0.140360  3833\n(np.float64(1184.5966), np.float64(5.863e-258))"
  answers:
    - "- 0–12 months: 47.7% of 2,175\n- 13–24 months: 28.7%\n- 25+ months: 14.0%\n\nThe first year's rate is 3.4 times[=47.7/14.0] the last group's (χ² = 1184.6, p < 0.001)."
    - New customers churn at nearly 48%, 33.6 points[=(0.476782-0.14036)*100] above those with over 2 years; p = 5.9e-258.
flags:
  steps:
    - {sql: SELECT COUNT(*) FROM t WHERE senior = 1 AND debt > 0, columns: [n], rows: [[574]]}
  answers:
    - There are 574 where `senior` is `1`, with a debt above 0.
    - There are «0», or perhaps «1».
changes and clauses:
  steps:
    - {sql: "SELECT shop, n, cm FROM t", columns: [shop, n, cm], rows: [[North, 412, 187.3], [South, 260, 142.6]]}
  answers:
    - North has 412 and South 260, so North has 58% more. North makes up 61% of them.
    - North has 412 and South 260, so North has «61%» more.
    - It went from 412 to 260 (-37%), not «-63%».
    - 从412到260，下降了37%，而不是下降«63%»。
    - North averages 1.87 m, not «1.97» m.
scores:
  steps:
    - {sql: "SELECT a, b, c FROM t", columns: [a, b, c], rows: [[35, 4.2, 3]]}
  answers:
    - It scores 35 out of 100, and 4.2/5 stars.
    - Only 3 out of «10». Then 35 out of «100» shops.
a split:
  steps:
    - {extract: SELECT * FROM t, frame: df, columns: [age], rows: [[44]], row_count: 9120, output: Stored.}
    - {python: "a, b = split(df, test_size=0.25)\nprint(len(b))", output: "2280"}
  answers:
    - On a 75/25 split, with 6,840[=9120-2280] rows for training and 2,280 for testing. It was trained on 75%.
    - On a «70»/«30» split, with «6,480» rows for training and 2,280 for testing.
    - Its accuracy is «75%».
a list cut short:
  steps:
    - {sql: SELECT name FROM t, columns: [name], rows: [[Ada], [Bert], [Cleo], [Dirk], [Emil], [Fay], [Gus]], row_count: 7}
  answers:
    - They are Ada, Bert, Cleo and 4 more.
    - They are Ada, Bert, Cleo and «5» more.
chance:
  steps:
    - sql: SELECT shelf, COUNT(*) AS titles, SUM(paid) AS paid FROM t GROUP BY 1
      columns: [shelf, titles, paid]
      rows: [[Crime, 120, 310.5], [Poetry, 48, 96.25], [Travel, 332, 593.25]]
  answers:
    - Crime took $310.50, or 31% of the whole.
    - Crime took $310.50, or «24%» of the whole.
    - Poetry sells «48 times» as well as it did.
