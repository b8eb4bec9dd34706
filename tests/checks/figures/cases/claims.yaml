# Steps, then answers. Each «marked» place must be reported as a wrong claim, and nothing else.
years:
  question: How have visits developed?
  steps:
    - sql: SELECT year, COUNT(*) AS visits, SUM(fee) AS fees FROM visits GROUP BY 1
      columns: [year, visits, fees]
      rows: [[2019, 5200, 61200.5], [2020, 3100, 40150.0], [2021, 4650, 58900.25], [2022, 6020, 57310.0]]
  answers:
    - Visits fell 40.4%[=(5200-3100)/5200] in 2020, then rose by 1,550[=4650-3100] in 2021 and peaked in 2022.
    - Visits «rose 40.4%»[=(5200-3100)/5200] in 2020.
    - Visits «rose by 2,100» in 2020.
    - Visits fell «67.7%»[=(5200-3100)/3100] in 2020.
    - Visits «dropped from 3,100 to 4,650».
    - Fees fell in 2022 although visits rose. Visits «fell» in 2021.
    - Visits did not fall in 2021, and would drop in 2022 only if we closed.
    - Visits were lower in 2021 than in 2019, and «higher in 2020 than in 2019».
    - The biggest drop in visits was in 2020. The «biggest rise in visits was in 2022».
    - 2019 had the highest fees, 2022 the most visits, and 2021 the second highest fees.
    - «2021 had the highest» fees.
    - Visits were «lowest in 2021».
    - After 2020, visits were lowest in 2021.
    - Visits were 5,200 in 2019 and «4,650» in 2020.
    - In 2020 there were 3,100 visits, down from 5,200.
    - 2020年访问量下降40.4%[=(5200-3100)/5200]，2021年回升至4,650次，2022年达到峰值。
    - 2021年访问量«下降了50%»[=(4650-3100)/3100]。
    - 访问量从2020年的«3,100次降至2021年的4,650»次。
    - "| Year | Visits | Change |\n|---|---|---|\n| 2020 | 3,100 | «+40.4%»[=(5200-3100)/5200] |\n| 2021 | 4,650 | +50%[=4650/3100-1] |"
wards:
  question: Which ward is the busiest, and who waits longest?
  steps:
    - sql: SELECT ward, COUNT(*) AS patients, SUM(again) AS readmitted, AVG(wait) AS wait_minutes FROM stays GROUP BY 1
      columns: [ward, patients, readmitted, wait_minutes]
      rows: [[Cardiology, 840, 126, 47.5], [Oncology, 610, 140, 31.2], [Maternity, 1290, 39, 18.9], [Burns Unit, 75, 21, 52.4]]
  answers:
    - Maternity has the most patients, Burns Unit the longest wait, and Oncology the most readmitted.
    - «Cardiology has the most» patients.
    - The «shortest wait is in Oncology».
    - Burns Unit has the highest readmission rate, at 28%[=21/75], and Maternity the lowest (3.0%[=39/1290]).
    - «Oncology has the highest» readmission rate, at 23%[=140/610].
    - Cardiology is one of the largest wards, and apart from Maternity it has the most patients.
    - Cardiology and Maternity are the largest. Most patients are in Maternity, at least for now.
    - Cardiology has 230[=840-610] more patients than Oncology, and Oncology waits 16.3[=47.5-31.2] minutes less.
    - Oncology has «230[=840-610] more» patients than Cardiology.
    - Oncology has fewer patients than Cardiology, and Cardiology has «more patients than Maternity».
    - Oncology's 31.2 minutes is «higher than Cardiology's 47.5».
    - Cardiology and Oncology wait 47.5 and 31.2 minutes respectively.
    - Oncology follows Cardiology with 610 patients, while the smallest ward has 75.
    - Cardiology («610» patients) and Oncology («840») come next.
    - Cardiology has «126» patients and «840» readmitted.
    - Maternity makes up 45.8%[=1290/sum(patients)] of patients.
    - Maternity makes up «84.6%»[=1290/(840+610+75)] of patients.
    - Oncology has 72.6%[=610/840] as many patients as Cardiology, or 72.6%[=610/840] of Cardiology's.
    - Of the patients, 126 of 840 came back, a rate of «17.6%»[=126/(840-126)].
    - "| Ward | Patients | Readmitted |\n|---|---|---|\n| Cardiology | «126» | «840» |\n| Oncology | 610 | 140 |"
    - "- Cardiology: 840\n- Oncology: 610\n- «Neurology»: 1,290"
    - "- Cardiology: 840\n- Oncology: 610\n- Everything else: 1,365[=1290+75]"
    - The busiest ward is «Neurology».
    - Maternity的患者数最多，Burns Unit的等待时间最长，Cardiology比Oncology多230[=840-610]人。
    - «Cardiology的等待时间最长»。
    - Oncology比Cardiology«多230»[=840-610]人。
    - "| 科室 | 患者数 |\n|---|---|\n| 心内科 | 840 |\n| 肿瘤科 | 610 |\n| 产科 | 1,290 |\n\n«心内科的患者数最多»，肿瘤科有«1,290»人。"
the top rows:
  question: Who are our best donors?
  steps:
    - sql: SELECT donor, SUM(gift) AS given FROM gifts GROUP BY 1 ORDER BY 2 DESC LIMIT 3
      columns: [donor, given]
      rows: [[Amara Okafor, 5200.0], [Lars Berg, 3100.0], [Yuki Sato, 1700.0]]
    - {sql: SELECT SUM(gift) AS all_given FROM gifts, columns: [all_given], rows: [[41800.0]]}
  answers:
    - Amara Okafor gave the most, 12.4%[=5200/41800] of the $41,800, and 52%[=5200/sum(given)] of the top three's gifts.
    - Amara gave «52%»[=5200/sum(given)] of all gifts.
    - The best donor is **«Peter Novak»**, with $5,200.
    - «Peter Novak» gave the most.
    - They are Amara Okafor, Lars Berg and «Peter Novak».
    - Amara Okafor gave the most; write to her at «amara@example.org». Donors in North America may differ.
    - Total Gifts are $41,800. There is no gift from Peter Novak.
an id and no name:
  question: Who has the most orders?
  steps:
    - {sql: "SELECT customer_id, COUNT(*) AS n FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 1", columns: [customer_id, n], rows: [[318, 44]]}
  answers:
    - Customer 318 has the most orders, 44.
    - «John Smith» has the most orders, 44.
    - The customer with the most orders is «Maria», with 44.
codes:
  question: Which country buys the most?
  steps:
    - {sql: "SELECT land, paid FROM t", columns: [land, paid], rows: [[USA, 812.4], [SE, 455.1]]}
  answers:
    - The United States buys the most (812.4), ahead of Sweden (455.1).
chinese labels:
  question: 哪个门店的销售额最高？
  steps:
    - sql: SELECT 门店, COUNT(*) AS 订单数, SUM(金额) AS 销售额 FROM 订单 GROUP BY 1
      columns: [门店, 订单数, 销售额]
      rows: [[朝阳店, 1320, 482000.5], [海淀店, 1710, 391500.0], [浦东新区店, 640, 205300.0]]
  answers:
    - 朝阳店的销售额最高，为48.2万元，比海淀店高23.1%[=(482000.5-391500)/391500]；海淀店订单数最多。
    - «海淀店的销售额最高»。
    - 销售额最高的是**«西湖店»**。
    - 朝阳店«39.15万»元，海淀店«48.2万»元。
    - 海淀店的销售额«高于朝阳店»。
    - 海淀店的订单数高于朝阳店，浦东新区店最少。
before and after:
  steps:
    - {sql: "SELECT plan, users_2023, users_2024 FROM t", columns: [plan, users_2023, users_2024], rows: [[Basic, 900, 720], [Plus, 400, 560], [Team, 50, 110]]}
  answers:
    - Basic fell 20%[=(900-720)/900], Plus gained 160[=560-400] users, and Team grew the fastest.
    - Basic «grew» in 2024.
    - Plus is «down 40%»[=(560-400)/400].
    - «Plus had the biggest» percentage increase.
    - Basic had «720» users in 2023.
two groups:
  steps:
    - {sql: "SELECT shift, n, defects FROM t", columns: [shift, batches, defects], rows: [[Day, 150, 31], [Night, 80, 44]]}
  answers:
    - Night has more defects (44 vs. 31), though its batches are fewer.
    - Night has «fewer» defects (44 vs. 31).
    - 夜班的次品«更少»（44件对31件）。
    - Night's defects are «lower».
scopes and opinions:
  question: Which airlines have the worst delays?
  steps:
    - sql: SELECT carrier, COUNT(*) AS flights, AVG(delay) AS avg_delay FROM flights GROUP BY 1
      columns: [carrier, flights, avg_delay]
      rows: [[Frontier, 685, 21.9], [ExpressJet, 54173, 15.8], [United, 58665, 3.56], [Delta, 48110, 1.64], [Alaska, 714, -9.93]]
  answers:
    - ExpressJet is the worst of the large airlines, and Delta the best.
    - Of the three with over 40,000 flights, Delta has the lowest delay. It is the most punctual.
    - The biggest opportunity is ExpressJet, and Delta ranks higher than United on punctuality.
    - 大型航司中ExpressJet的延误最高，Delta表现最好。
    - «Delta is the largest» carrier.
    - "Key Findings:\n- Frontier has the worst delays"
months:
  steps:
    - sql: SELECT month, SUM(paid) AS sales FROM orders GROUP BY 1
      columns: [month, sales]
      rows: [["2024-01", 41200.5], ["2024-02", 38950.0], ["2024-03", 55010.75], ["2024-04", 56120.0], ["2024-05", 47880.0]]
  answers:
    - May was down 14.7%[=(56120-47880)/56120] from the April peak, and March was the best month of Q1.
    - January was 14%[=1-41200.5/47880] lower than May. Growth slowed in April.
    - May was «14%»[=(47880-41200.5)/47880] above January.
    - Sales «bottomed out in January».
    - 销售额在«3月达到最高»点。
ids:
  steps:
    - {sql: "SELECT * FROM loans", columns: [loan_id, reader_id, fine], rows: [[1, 2, 0.5], [2, 1, 4.5]]}
  answers:
    - "| loan_id | reader_id | fine |\n|---|---|---|\n| 1 | 2 | 0.5 |\n| 2 | 1 | 4.5 |"
    - "| loan_id | fine |\n|---|---|\n| 1 | «4.5» |"
plans:
  steps:
    - sql: SELECT plan, COUNT(*) AS users, SUM(gone) AS cancelled, COUNT(DISTINCT o) AS orders FROM users GROUP BY 1
      columns: [plan, users, cancelled, orders]
      rows: [[free, 18200, 0, 90], [basic, 4100, 615, 700], [pro, 1350, 108, 950], [team, 62, 1, 20]]
  answers:
    - Team has the lowest cancellation rate of the paid plans, and Pro is 24.5%[=1350/(4100+1350+62)] of all paying users.
    - Pro is «24.5%»[=1350/(4100+1350+62)] of all users.
    - Basic accounts for «15%»[=615/4100] of all cancellations.
    - Pro的用户约为Basic的1/3[=1350/4100]，Pro的订单数最多。
    - «Basic的订单数最多»。
    - Orders go from 90 on Free to a peak of 950 on Pro.
couriers:
  steps:
    - sql: SELECT courier, COUNT(*) AS parcels, SUM(gone) AS missing, AVG(h) AS avg_hours FROM parcels GROUP BY 1
      columns: [courier, parcels, missing, avg_hours]
      rows: [[Swift, 2100, 42, 30.5], [Arrow, 900, 63, 22.1], [Comet, 5200, 78, 41.0], [Dart, 400, 12, 18.4]]
  answers:
    - Arrow mislaid 7%[=63/900] of its parcels, which is 0.7%[=63/sum(parcels)] of all parcels.
    - Arrow mislaid «0.7%»[=63/sum(parcels)] of its parcels.
    - Arrow took 900 parcels and mislaid 63 of them (7%[=63/900]).
    - Arrow took 900 parcels and mislaid 63 of them («32%»[=63/sum(missing)]).
    - Of 195[=sum(missing)] that went astray, Arrow had 32%[=63/195] of the parcels.
    - Arrow's 7%[=63/900] is 5 points[=7-2] higher than Swift's 2%[=42/2100], or 250%[=(63/900)/(42/2100)-1] higher.
    - Arrow's 7%[=63/900] is «5%»[=63/900-42/2100] higher than Swift's 2%[=42/2100].
    - Comet takes «34 percentage points»[=(41-30.5)/30.5] longer than Swift.
    - Comet's deliveries are the longest, and Swift's parcels are the most secure.
    - «Swift's deliveries are the longest».
    - The slowest Swift parcel took days.
    - "Comet is slow: 41.0 hours versus 30.5 for Swift."
    - "Comet is slow: «30.5» hours versus «41.0» for Swift."
a steady trend:
  steps:
    - sql: SELECT month, SUM(paid) AS revenue, COUNT(*) AS orders FROM orders GROUP BY 1
      columns: [month, revenue, orders]
      rows: [["2024-01", 100500.0, 1000], ["2024-02", 120300.0, 900], ["2024-03", 115200.0, 850], ["2024-04", 161000.0, 700]]
  answers:
    - Orders fell every month. Order value rose every month, and revenue per order rose steadily.
    - Revenue rose every month except March.
    - Orders «rose» every month.
    - February brought $120,300, the highest so far. April brought $161,000, the highest of the year.
    - «February brought $120,300, the highest» of the year.
    - The gap «widened from 900 to 850».
budgets:
  steps:
    - {sql: "SELECT * FROM t", columns: [team, budget, spent], rows: [[Sales, 40000, 50000], [Legal, 30000, 27000]]}
  answers:
    - Sales is 25%[=(50000-40000)/40000] over, and Legal 10%[=1-27000/30000] under.
    - Sales is «20%»[=(50000-40000)/50000] over.
a whole that is named:
  steps:
    - {sql: "SELECT * FROM t", columns: [收入, 折扣额], rows: [[880000.5, 64000.5]]}
    - {sql: "SELECT * FROM u", columns: [门店, 折扣], rows: [[朝阳店, 16000.0], [海淀店, 9000.0]]}
  answers:
    - 朝阳店占折扣总额的25%[=16000/64000.5]，占总收入的1.8%[=16000/880000.5]。
    - 朝阳店占折扣总额的«1.8%»[=16000/880000.5]。
