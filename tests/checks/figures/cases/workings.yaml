# Steps, then answers with workings. What is «marked» must be reported, and nothing else.
branches:
  question: Which branches lend the most? Our target is 30,000 loans, and a fine costs 15% more next year.
  steps:
    - sql: SELECT branch, COUNT(*) AS loans, SUM(late) AS late, SUM(fine) AS fines FROM loans GROUP BY 1 ORDER BY 2 DESC
      columns: [branch, loans, late, fines]
      rows: [[Harbour Street, 9412, 611, 1833.5], [Old Town, 7150, 286, 902.25], [Riverside, 4387, 702, 2410.0], [Airport, 960, 12, 31.75]]
  answers:
    - Harbour Street lends the most, 9,412 of 21,909[=sum(loans)] loans (43.0%[=9412/21909]).
    - It is 43%[=100*9412/sum(loans)], or 43.0%[=9412/sum(loans)*100], and not «0.43%»[=9412/sum(loans)].
    - The mean is 5,477[=mean(loans)], and 3[=count(loans > 1000)] of the 4[=count(branch)] branches pass 1,000.
    - Riverside is late on 16.0%[=702/4387] of loans, 12.0 points[=16.0-4.0] above Old Town's 4.0%[=286/7150].
    - We are 8,091[=30000-sum(loans)] short of the target; fines would come to $5,954[=sum(fines)*(1+0.15)].
    - The other 2[=4-2] after the top two make 24%[=(4387+960)/sum(loans)]; that is $431[=sum(fines)/12] a month.
    - Harbour Street lends **1.3 times**[=9,412 ÷ 7,150] as much as Old Town, or **2,262** [= 9412 − 7150] more.
    - About two-thirds[=(9412+4387)/sum(loans)] is lent there, a third[=7150/sum(loans)] here, and not «half»[=960/sum(loans)].
    - 前两家约占四分之三[=(9412+7150)/sum(loans)]，Riverside约占两成[=4387/sum(loans)]，而不是«六成»[=4387/sum(loans)]。
    - Riverside takes 46.5% of all the fines that we collect [=2410/sum(fines)].
    - Old Town has 7,150[=COUNT(*)] loans, and 286[=late] were late (4%[=late/loans]).
    - The gap is «2,226»[=9412-7150], and the share «44.0%»[=9412/sum(loans)].
    - Renewals are «31.5%»[=2963/9412] of loans, or «84»[=7*12] a week, «9,415»[=9412+3] in all and «0.03%»[=7/21909].
    - It is «12.5%»[=12.5], or «777»[=888-111] and «888»[=777+111].
    - It is «5.5»[=9412/0], «6.5»[=sum(staff)], «7.5»[=9412**2], «8.5»[=__import__('os').getpid()] or «9.5»[=].
    - Riverside lends 20.0%[=4387/sum(loans)] and Airport «32.6%»[=7150/sum(loans)].
a cut result:
  steps:
    - {sql: SELECT paid FROM t, columns: [paid], rows: [[310], [420], [170]], truncated: true}
  answers:
    - In all «900»[=sum(paid)], or «900», on «300»[=mean(paid)] each; the first two make 730[=310+420].
units:
  steps:
    - sql: SELECT line, AVG(s) AS avg_seconds, SUM(b) AS log_bytes, AVG(ok) AS on_time FROM trips GROUP BY 1
      columns: [line, avg_seconds, log_bytes, on_time]
      rows: [[Red, 1912.4, 7340000000, 0.8731], [Blue, 1488.0, 512000000, 0.9406]]
  answers:
    - Red takes 31.9 minutes and Blue 24.8 minutes[=1488/60], which is 7.1 minutes[=(1912.4-1488)/60] or 424 seconds[=1912.4-1488] less.
    - Red takes «1,912» minutes, «424» minutes[=1912.4-1488] more than Blue.
    - Red logs 7.3 GB and Blue 512 MB, 7.9 GB[=sum(log_bytes)] in all; not «7.3» MB.
    - Blue is on time 94.1% of the time, 6.8 points[=94.06-87.31] or 6.8pp[=0.9406-0.8731] above Red, not «0.068 percentage points»[=0.9406-0.8731].
    - Red is late 12.7%[=1-0.8731] of the time, or 12.7%[=100-87.3], and on time «0.87%».
prose in a cell:
  steps:
    - sql: SELECT author, note FROM reviews
      columns: [author, note]
      rows: [[Mina, "Sales hit 48,200 last spring, up 37% on the year"], [Joel, Moved to Area 51 in May]]
    - {python: "print(df.note[0])", output: "Sales hit 48,200 last spring, up 37% on the year"}
  answers:
    - Sales were «48,200», which is «37%» more, or «4,017»[=48200/12] a month.
    - Mina wrote "Sales hit 48,200 last spring, up 37% on the year", and Joel mentions Area 51.
units in a column's name:
  question: What if we used 15% less?
  steps:
    - {sql: "SELECT * FROM t", columns: [hall, kwh, stop_min], rows: [[East, 349622, 12.5], [West, 125517, 75.0]]}
    - {sql: "SELECT MIN(s) AS trip_min FROM t", columns: [trip_min], rows: [[47.5]]}
  answers:
    - East used 350 MWh and West 125,517 kWh, 0.48 GWh[=sum(kwh)] in all; not «350» kWh.
    - West stops for 75 minutes, or 1.25 hours, not «75» hours. The quickest trip took 47.5 seconds.
    - East would save 52,443[=349622*15/100] kWh, 11%[=52443/sum(kwh)] of the whole.
a working that cannot be read:
  steps:
    - {sql: "SELECT * FROM t", columns: [shop, orders], rows: [[North, 412], [South, 260]]}
  answers:
    - North has «412»[=412+] orders.
    - North has «61.3%» of all the orders that we took this year [=412//].
