"""The works that a methods paragraph cites. A test checks that docs/methods.md lists them too."""

REFERENCES = {
    "Beaton and Tukey 1974": "Beaton, A. E. and Tukey, J. W. (1974). The fitting of power series, meaning polynomials, "
    "illustrated on band-spectroscopic data. Technometrics 16(2), 147–185.",
    "Breiman 2001": "Breiman, L. (2001). Random forests. Machine Learning 45(1), 5–32.",
    "Brunsdon et al. 1996": "Brunsdon, C., Fotheringham, A. S. and Charlton, M. E. (1996). Geographically weighted "
    "regression: a method for exploring spatial nonstationarity. Geographical Analysis 28(4), 281–298.",
    "Clifford et al. 1989": "Clifford, P., Richardson, S. and Hémon, D. (1989). Assessing the significance of the "
    "correlation between two spatial processes. Biometrics 45(1), 123–134.",
    "da Silva and Fotheringham 2016": "da Silva, A. R. and Fotheringham, A. S. (2016). The multiple testing issue in "
    "geographically weighted regression. Geographical Analysis 48(3), 233–247.",
    "da Silva and Rodrigues 2014": "da Silva, A. R. and Rodrigues, T. C. V. (2014). Geographically weighted negative "
    "binomial regression: incorporating overdispersion. Statistics and Computing 24(5), 769–783.",
    "Fotheringham et al. 2002": "Fotheringham, A. S., Brunsdon, C. and Charlton, M. (2002). Geographically Weighted "
    "Regression: The Analysis of Spatially Varying Relationships. Chichester: Wiley.",
    "Fotheringham et al. 2017": "Fotheringham, A. S., Yang, W. and Kang, W. (2017). Multiscale geographically weighted "
    "regression (MGWR). Annals of the American Association of Geographers 107(6), 1247–1265.",
    "Friedman 2001": "Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. Annals of "
    "Statistics 29(5), 1189–1232.",
    "Huang et al. 2010": "Huang, B., Wu, B. and Barry, M. (2010). Geographically and temporally weighted regression "
    "for modeling spatio-temporal variation in house prices. International Journal of Geographical Information Science "
    "24(3), 383–401.",
    "Hurvich et al. 1998": "Hurvich, C. M., Simonoff, J. S. and Tsai, C.-L. (1998). Smoothing parameter selection in "
    "nonparametric regression using an improved Akaike information criterion. Journal of the Royal Statistical Society "
    "B 60(2), 271–293.",
    "Li et al. 2020": "Li, Z., Fotheringham, A. S., Oshan, T. M. and Wolf, L. J. (2020). Measuring bandwidth "
    "uncertainty in multiscale geographically weighted regression using Akaike weights. Annals of the American "
    "Association of Geographers 110(5), 1500–1520.",
    "Moran 1950": "Moran, P. A. P. (1950). Notes on continuous stochastic phenomena. Biometrika 37(1/2), 17–23.",
    "Nakaya et al. 2005": "Nakaya, T., Fotheringham, A. S., Brunsdon, C. and Charlton, M. (2005). Geographically "
    "weighted Poisson regression for disease association mapping. Statistics in Medicine 24(17), 2695–2717.",
    "Pedregosa et al. 2011": "Pedregosa, F. et al. (2011). Scikit-learn: machine learning in Python. Journal of "
    "Machine Learning Research 12, 2825–2830.",
    "Westfall and Young 1993": "Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. New York: "
    "Wiley.",
    "White 1980": "White, H. (1980). A heteroskedasticity-consistent covariance matrix estimator and a direct test for "
    "heteroskedasticity. Econometrica 48(4), 817–838.",
    "Williams 1982": "Williams, D. A. (1982). Extra-binomial variation in logistic linear models. Applied Statistics "
    "31(2), 144–148.",
    "Wolpert 1992": "Wolpert, D. H. (1992). Stacked generalization. Neural Networks 5(2), 241–259.",
    "Yu et al. 2020": "Yu, H., Fotheringham, A. S., Li, Z., Oshan, T., Kang, W. and Wolf, L. J. (2020). Inference in "
    "multiscale geographically weighted regression. Geographical Analysis 52(1), 87–106.",
}
