"""Synthetic customers, with proportions and links to churn like those of IBM's Telco Customer Churn sample."""

import math
from random import Random
from string import ascii_uppercase

from iquery.data.demo.tables import ADD_ONS, KEY, Customer

CUSTOMERS = 7_043
_SEED = 7_043
_UNBILLED_EVERY = 640  # These have just joined, so their TotalCharges is blank.
_PAYMENT_METHODS = ("Electronic check", "Mailed check", "Bank transfer (automatic)", "Credit card (automatic)")
_INTERNET_PRICES = {"No": 0, "DSL": 25, "Fiber optic": 50}


def synthetic_customers() -> list[Customer]:
    dice = _Dice(_SEED)
    return [_customer(dice, number) for number in range(1, CUSTOMERS + 1)]


class _Dice(Random):
    """Built on `random()` alone, the one method whose sequence Python keeps from release to release."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def yes(self, probability: float) -> str:
        return "Yes" if self.chance(probability) else "No"

    def pick(self, shares: dict[str, float]) -> str:
        left = self.random()
        for option, share in shares.items():
            if (left := left - share) < 0:
                return option
        return option


def _customer(dice: _Dice, number: int) -> Customer:
    senior = dice.chance(0.162)
    contract = dice.pick(
        {"Month-to-month": 0.71, "One year": 0.17, "Two year": 0.12}
        if senior
        else {"Month-to-month": 0.52, "One year": 0.22, "Two year": 0.26}
    )
    monthly = contract == "Month-to-month"
    skew = {"Month-to-month": 2.9, "One year": 0.72, "Two year": 0.28}[contract]
    tenure = 0 if number % _UNBILLED_EVERY == 0 else 1 + int(72 * dice.random() ** skew)
    partner = dice.yes(0.27 + 0.0066 * tenure)
    services, price = _services(dice, senior, monthly, tenure)
    internet = services["InternetService"]
    by_check = 0.08 if internet == "No" else 0.52 if monthly else 0.22
    by_mail = 0.48 if internet == "No" else 0.16
    automatic = (1 - by_check - by_mail) / 2
    customer: Customer = {
        KEY: f"{number:04}-" + "".join(ascii_uppercase[int(26 * dice.random())] for _ in range(5)),
        "gender": "Male" if dice.chance(0.505) else "Female",
        "SeniorCitizen": int(senior),
        "Partner": partner,
        "Dependents": dice.yes((0.59 if partner == "Yes" else 0.12) * (0.25 if senior else 1)),
        **services,
        "Contract": contract,
        "PaperlessBilling": dice.yes({"No": 0.29, "DSL": 0.55, "Fiber optic": 0.77}[internet]),
        "PaymentMethod": dice.pick(dict(zip(_PAYMENT_METHODS, (by_check, by_mail, automatic, automatic), strict=True))),
        "tenure": tenure,
        "MonthlyCharges": price,
        "TotalCharges": f"{price * tenure * (0.96 + 0.08 * dice.random()):.2f}" if tenure else " ",
    }
    customer["Churn"] = dice.yes(_churn_risk(customer, tenure) if tenure else 0)
    return customer


def _services(dice: _Dice, senior: bool, monthly: bool, tenure: int) -> tuple[dict[str, str], float]:
    fiber = (0.50 if monthly else 0.27) + (0.28 if senior else 0)
    none = (0.15 if monthly else 0.36) * (0.25 if senior else 1)
    internet = dice.pick({"Fiber optic": fiber, "No": none, "DSL": 1 - fiber - none})
    phone = dice.yes(0.72 if internet == "DSL" else 1)
    lines = dice.yes((0.42 if internet == "Fiber optic" else 0.14) + 0.006 * tenure)
    services = {
        "PhoneService": phone,
        "MultipleLines": lines if phone == "Yes" else "No phone service",
        "InternetService": internet,
    }
    price = _INTERNET_PRICES[internet] + 20 * (phone == "Yes") + 5 * (services["MultipleLines"] == "Yes")
    for name, share, fee in zip(ADD_ONS, (0.13, 0.2, 0.2, 0.13, 0.26, 0.26), (5, 5, 5, 5, 10, 10), strict=True):
        taken = dice.yes(share + 0.005 * tenure + (0 if monthly else 0.2))
        services[name] = "No internet service" if internet == "No" else taken
        price += fee * (services[name] == "Yes")
    return services, round(price + 3 * (dice.random() - 0.5), 2)


def _churn_risk(customer: Customer, tenure: int) -> float:
    log_odds = (
        {"Month-to-month": -0.1, "One year": -0.8, "Two year": -1.8}[str(customer["Contract"])]
        + {"No": -0.5, "DSL": 0, "Fiber optic": 0.9}[str(customer["InternetService"])]
        - 0.55 * math.log(tenure)
        + 0.4 * (customer["PaymentMethod"] == "Electronic check")
        + 0.35 * (customer["PaperlessBilling"] == "Yes")
        + 0.3 * (customer["SeniorCitizen"] == 1)
        + 0.3 * (customer["OnlineSecurity"] == "No")
        + 0.3 * (customer["TechSupport"] == "No")
        + 0.4 * (customer["StreamingTV"] == "Yes")
        + 0.4 * (customer["StreamingMovies"] == "Yes")
        + 0.35 * (customer["MultipleLines"] != "No")
        - 0.3 * (customer["Dependents"] == "Yes")
    )
    return 1 / (1 + math.exp(0.82 - log_odds))
