select customers.country, sum(orders.amount) as revenue
from {{ source('sales', 'orders') }} as orders
join {{ source('sales', 'customers') }} as customers on customers.id = orders.customer_id
where orders.status <> 'returned'
group by customers.country
